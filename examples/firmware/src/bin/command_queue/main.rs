//! Cortex-M4, on RTIC: the command queue of an accelerator that sums the rows of a matrix.
//!
//! Another processor posts requests, whose shapes are raw words. The mailbox interrupt checks each
//! one, finds its tiling, and holds its shapes while the accelerator needs their words. The
//! completion interrupt releases them. The two share one `static` map and take no lock on it,
//! though either may interrupt the idle loop's calls, and the second those of the first.
//!
//! `driver.rs` is the part to copy. QEMU has neither the peer nor the accelerator, so `peer.rs` and
//! `accelerator.rs` stand in for them.

#![no_std]
#![no_main]

mod accelerator;
mod driver;
mod peer;

/// What RTIC needs of a chip's crate. Both interrupts are the core's own, so there are no others.
mod chip {
    pub const NVIC_PRIO_BITS: u8 = 3;
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    firmware::eprintln!("{info}");
    firmware::exit(1)
}

#[rtic::app(device = crate::chip, peripherals = false)]
mod app {
    use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

    use firmware::{board, pattern::Dice, println};
    use heapless::spsc::{Consumer, Producer, Queue};
    use shapetrie::DType;

    use crate::{
        accelerator::{self, Command, QUEUE_LEN},
        driver::{self, Refusal, Request, SHAPES},
        peer,
    };

    const REQUESTS: u32 = 4000;

    // Relaxed: these are only counted, on one core.
    static COMPLETED: AtomicU32 = AtomicU32::new(0);
    static REFUSED: AtomicU32 = AtomicU32::new(0);
    static IS_PREPARING: AtomicBool = AtomicBool::new(false);
    static PREEMPTIONS: AtomicU32 = AtomicU32::new(0);

    #[shared]
    struct Shared {}

    #[local]
    struct Local {
        outbox: Producer<'static, Request>,
        inbox: Consumer<'static, Request>,
        to_accelerator: Producer<'static, Command>,
        from_driver: Consumer<'static, Command>,
    }

    #[init(local = [
        mailbox: Queue<Request, 2> = Queue::new(),
        commands: Queue<Command, { QUEUE_LEN + 1 }> = Queue::new(),
    ])]
    fn init(context: init::Context) -> (Shared, Local) {
        // The peer chooses the shapes. On a real chip, take the key from its source of entropy.
        SHAPES.set_key(0x5eed_0fa1_7a61_e5ed).unwrap();
        let (outbox, inbox) = context.local.mailbox.split();
        let (to_accelerator, from_driver) = context.local.commands.split();
        board::interrupt_after(1000);
        (Shared {}, Local { outbox, inbox, to_accelerator, from_driver })
    }

    /// Plays the peer. Between requests it interns shapes of its own, and so evicts all that is not
    /// held.
    #[idle(local = [outbox])]
    fn idle(context: idle::Context) -> ! {
        let (mut dice, mut malformed) = (Dice(1), 0);
        for _ in 0..REQUESTS {
            let (mut request, is_malformed) = peer::request(&mut dice);
            malformed += u32::from(is_malformed);
            while let Err(unsent) = context.local.outbox.enqueue(request) {
                request = unsent;
            }
            cortex_m::peripheral::SCB::set_pendsv();
            if dice.roll(16) == 0 {
                for len in 1..=2 * driver::CAPACITY as i64 {
                    SHAPES.try_intern_dims(DType::U8, &[len]).unwrap();
                }
            }
        }
        while COMPLETED.load(Relaxed) + REFUSED.load(Relaxed) < REQUESTS {}
        board::stop_interrupts();

        let (stats, plans) = (SHAPES.stats(), driver::tilings_made());
        let (completed, preemptions) = (COMPLETED.load(Relaxed), PREEMPTIONS.load(Relaxed));
        println!("{completed} commands from {plans} tilings, {malformed} requests refused");
        println!("{} evictions, {preemptions} completions inside the driver", stats.evictions);
        assert_eq!((REFUSED.load(Relaxed), stats.residents), (malformed, 0));
        assert!(malformed > 100 && preemptions > 100 && plans < completed * 3 / 4);
        SHAPES.audit().unwrap();
        firmware::exit(0)
    }

    #[task(binds = PendSV, priority = 1, local = [inbox, to_accelerator])]
    fn on_mailbox(context: on_mailbox::Context) {
        let (inbox, queue) = (context.local.inbox, context.local.to_accelerator);
        // With the queue full a request stays in the mailbox, until a completion rings again.
        while queue.ready()
            && let Some(request) = inbox.peek()
        {
            IS_PREPARING.store(true, Relaxed);
            let prepared = driver::prepare(request);
            IS_PREPARING.store(false, Relaxed);
            match prepared {
                Ok(command) => _ = queue.enqueue(command),
                Err(Refusal::Malformed) => _ = REFUSED.fetch_add(1, Relaxed),
                Err(Refusal::NoRoom) => return,
            }
            inbox.dequeue();
        }
    }

    #[task(binds = SysTick, priority = 2, local = [from_driver, dice: Dice = Dice(2)])]
    fn on_completion(context: on_completion::Context) {
        if let Some(command) = context.local.from_driver.dequeue() {
            let sums = accelerator::run(&command);
            peer::check(command.id, &sums);
            driver::complete(command.tags).unwrap();
            COMPLETED.fetch_add(1, Relaxed);
            PREEMPTIONS.fetch_add(IS_PREPARING.load(Relaxed).into(), Relaxed);
            cortex_m::peripheral::SCB::set_pendsv();
        }
        // Uneven gaps, so that the next interrupt can land on any instruction.
        board::interrupt_after(200 + context.local.dice.roll(80_000));
    }
}
