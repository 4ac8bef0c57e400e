"""The mutants: each weakens one ordering, fence, generation check or step of the protocol."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str  # under src/interner
    function: str  # the first of this name is changed
    old: str
    new: str
    suite: str
    test: str  # the one that kills it or, for a survivor, comes closest
    survives: str  # why; empty if it must be killed


def edit(name: str, place: str, old: str, new: str, check: str, survives: str = "") -> Mutant:
    """`place` is `file:function`, and `check` is a loom model or `suite:test`."""
    file, function = place.split(":")
    suite, test = check.split(":", 1) if check.startswith(("unit:", "crossbeam:")) else ("loom", check)
    return Mutant(name, f"{file}.rs", function, old, new, suite, test, survives)


def relax(name: str, place: str, old: str, check: str, survives: str = "") -> Mutant:
    """Makes the ordering that `old` ends with Relaxed."""
    ordering = next(o for o in ("Acquire", "Release", "AcqRel", "SeqCst") if old.endswith(o))
    new = old.removesuffix(ordering) + "core::sync::atomic::Ordering::Relaxed"
    return edit(name, place, old, new, check, survives)


FROZEN = "unit:one_frozen_call_blocks_nothing_with_fixed"

# The likely reasons why some survive.
BESIDE_A_FENCE = "a `SeqCst` fence in the same call gives the same order in every model"
EPOCH_FENCES = "no model isolates it from the `SeqCst` fences of pinning and advancing, which loom makes too strong"
HANDOVER = "it orders two threads' writes to a reused node, and no model yet sees them swapped"
ACQUIRED_TWICE = "the models' threads also reach the node through another Acquire load or a fence"
COUNTER_ORDER = "it orders two read-modify-writes of one counter, which loom never swaps"

MUTANTS: list[Mutant] = [
    # Reading without a pin.
    relax("read-version-acquire", "raw/read:read_live", "version().load(Acquire", "hit_on_the_old_shape"),
    relax("read-seat-acquire", "raw/read:read_live", "seat.load(Acquire", "half_written_slot"),
    edit("read-fence", "raw/read:read_live", "fence(Acquire);", "", "unpinned_hit_against_slot_reuse"),
    edit("read-recheck", "raw/read:read_live", "!= version", "!= version && false", "unpinned_hit_against_slot_reuse"),
    edit("read-liveness", "raw/read:read_live", "!occupant.is(leaf) ||", "", "half_written_slot"),
    edit("read-generation", "raw/read:check", "leaf.handle() == handle &&", "", "stale_handle"),
    relax("write-version-release", "raw/leaf:write", "version, Release", "hit_on_the_old_shape", BESIDE_A_FENCE),
    edit("write-fence", "raw/leaf:write", "fence(Release);", "", "unpinned_hit_against_slot_reuse"),
    edit("write-generation", "raw/leaf:write", "overflowing_add(1)", "overflowing_add(0)", "stale_handle"),
    edit("write-carry", "raw/leaf:write", "u32::from(carry)", "0", "unit:generation_carries"),
    # Resolving under a pin.
    relax("resolve-seat-acquire", "raw/insert:live_leaf", "load(Acquire", "guessed_handle"),
    edit("resolve-generation", "raw/insert:live_leaf", "|| leaf.handle() != handle", "", "stale_handle"),
    edit("resolve-liveness", "raw/insert:live_leaf", "!occupant.is(leaf) ||", "", "stale_handle"),
    relax("resolve-entries-acquire", "guard:next", "load(Acquire", "listing_against_insert"),
    # Seats and proposals.
    relax("seat-replace-release", "raw/seat:replace", "new.0, Release", "listing_against_insert"),
    relax("seat-settle-acquire", "raw/seat:settle", "seat.load(Acquire", "late_helper", ACQUIRED_TWICE),
    relax("seat-proposal-acquire", "raw/seat:settle", "proposal().load(Acquire", "same_shape_inserted"),
    relax("seat-settled-release", "raw/seat:settle_own", "SETTLED, Release", "same_shape_inserted"),
    relax("seat-vacate-acquire", "raw/seat:vacate", "load(Acquire", "clear_against_insert", ACQUIRED_TWICE),
    relax("seat-clear-acquire", "api:clear", "load(Acquire", "clear_against_insert", ACQUIRED_TWICE),
    edit("seat-vacancy-fence", "raw/clock:find_vacancy", "fence(Acquire)", "()", "reintern_against_evict", COUNTER_ORDER),
    relax("seat-victim-acquire", "raw/clock:find_victim", "load(Acquire", "two_evictors_share"),
    relax("seat-next-victim-acquire", "raw/clock:choose_seat", "load(Acquire", "next_seat"),
    edit("seat-withdraw", "raw/seat:settle_own", "leaf.proposal().store(Proposal::SETTLED, Release);", "", "late_helper"),
    edit("seat-reread", "raw/seat:settle", "Occupant(seat.load(Acquire)).is(leaf)", "false", "same_shape_inserted"),
    edit("seat-help", "raw/seat:settle", "self.replace_slowly(", "false && self.replace_slowly(", FROZEN),
    edit("seat-owner-was-helped", "raw/seat:settle_own", "|| self.settle(leaf)", "", "helping_a_pending"),
    edit("seat-adopt-unsettled", "raw/insert:adopt", "self.settle(leaf) &&", "", "helping_a_pending"),
    edit("seat-ticket", "raw/seat:vacate", "ticket % CLAIMED", "0", "a_vacancy_does_not"),
    edit("seat-ticket-range", "raw/seat:vacate", "ticket % CLAIMED", "ticket", "unit:tickets_wrap"),
    edit("seat-last-look", "raw/insert:intern", "self.is_linked(words, hash)", "false", "one_resident_twice"),
    edit("seat-shared-counter", "raw/tally:account", "self.shared", "false", "two_evictors_share"),
    # The trie.
    relax("trie-link-acquire", "raw/trie:read", "load(Acquire", "helping_a_pending"),
    relax("trie-link-release", "raw/trie:swing", "new.0, Release", "helping_a_pending"),
    edit("trie-freeze-acquire", "raw/trie:prune", "FROZEN, AcqRel", "FROZEN, Release", "at_the_survivor", ACQUIRED_TWICE),
    edit("trie-freeze-release", "raw/trie:prune", "FROZEN, AcqRel", "FROZEN, Acquire", "at_the_survivor"),
    relax("trie-walk-acquire", "raw/walk:next", "cell.load(Acquire", "dump_against_insert"),
    edit("trie-freeze", "raw/trie:prune", "fetch_or(Link::FROZEN, AcqRel)", "load(Acquire)", "at_the_survivor"),
    edit("trie-unmark", "raw/trie:prune", "survivor.unmarked()", "survivor", "both_siblings_doomed"),
    edit("trie-help-prune", "raw/trie:descend", "self.prune(edge);", "", FROZEN),
    edit("trie-which-leaf-went", "raw/trie:unlink_from_branch", "== Some(leaf)", ".is_some()", "both_siblings_doomed"),
    edit("trie-help-unlink", "raw/insert:adopt", "self.discard(leaf);", "", FROZEN),
    edit("trie-lost-link", "raw/insert:intern", "!self.link(edge, leaf, hash)", "!self.link(edge, leaf, hash) && false", "same_shape_inserted"),
    # The pool.
    relax("pool-take-acquire", "raw/pool:try_take", "TAKEN, Acquire", "given_back", HANDOVER),
    relax("pool-give-release", "raw/pool:set_slot", "state, Release", "given_back", HANDOVER),
    relax("pool-branch-acquire", "raw/pool:take_branch", "left.0, Acquire", "retired_nodes", HANDOVER),
    relax("pool-branch-release", "raw/pool:free_branch", "EMPTY.0, Release", "retired_nodes", HANDOVER),
    edit("pool-exclusive", "raw/pool:try_take", "compare_exchange(seen, TAKEN, Acquire, Relaxed).is_ok()", "swap(TAKEN, Acquire) != !0", "two_allocators"),
    edit("pool-no-grace", "raw/pool:retire", "self.epoch.tag(RETIRED)", "FREE", "readers::resolve_against"),
    edit("pool-unused-branch", "raw/trie:split", "self.free_branch(branch);", "", "equal_hashes"),
    # Epochs.
    edit("epoch-grace", "epoch/mod:grace_is_over", "Self::GRACE", "2", "grace_covers"),
    edit("epoch-pin-fence", "epoch/fixed:try_lane", "fence_after_rmw();", "", "readers::pin_against"),
    edit("epoch-scan-fence", "epoch/fixed:advance", "fence(SeqCst);", "", "readers::pin_against"),
    edit("epoch-overflow-fence", "epoch/fixed:pin_shared", "fence(SeqCst);", "", "overflow_pin_against"),
    relax("epoch-pin-seqcst", "epoch/fixed:try_lane", "announced, SeqCst", "two_evictors_and_one_lane", BESIDE_A_FENCE),
    relax("epoch-unpin-release", "epoch/fixed:drop", "store(0, Release", "readers::resolve_against"),
    relax("epoch-overflow-release", "epoch/fixed:drop", "fetch_sub(1, Release", "overflow_resolve"),
    relax("epoch-scan-acquire", "epoch/fixed:advance", "pin().load(Acquire", "a_third_thread", EPOCH_FENCES),
    relax("epoch-overflow-acquire", "epoch/fixed:advance", "next()).load(Acquire", "overflow_resolve", EPOCH_FENCES),
    relax("epoch-step-release", "epoch/fixed:advance", ".0, AcqRel", "a_third_thread", EPOCH_FENCES),
    relax("epoch-now-acquire", "epoch/fixed:now", "load(Acquire", "a_third_thread", EPOCH_FENCES),
    edit("epoch-scan", "epoch/fixed:advance", "(0..arena.shared_lane())", "(1..arena.shared_lane())", "grace_covers"),
    edit("epoch-overflow-scan", "epoch/fixed:advance", "!= 0 {", "== !0 {", "overflow_resolve"),
    edit("epoch-wrap", "epoch/mod:grace_is_over", "wrapping_sub", "abs_diff", "unit:across_the_epochs_wrap"),
    edit("epoch-crossbeam-defer", "epoch/crossbeam:advance", "guard.defer(", "(|step: &dyn Fn() -> _| step())(&", "crossbeam:readers::resolve_against"),
    relax("epoch-crossbeam-step", "epoch/crossbeam:advance", ".0, AcqRel", "crossbeam:readers::resolve_against", EPOCH_FENCES),
    relax("epoch-crossbeam-now", "epoch/crossbeam:now", "load(Acquire", "crossbeam:readers::resolve_against", EPOCH_FENCES),
    # Residency and phases.
    edit("claim-seat-bit", "raw/residency:claim", ".claimed().0", ".0", "claim_against_evict"),
    edit("claim-past-seal", "raw/residency:claim", "phases != SEALED", "true", "sealing_against"),
    edit("claim-no-seal", "raw/residency:seal", "(0, SEALED,", "(0, 0,", "sealing_against"),
    edit("claim-finish-eviction", "raw/residency:claim", "if !held", "if false", "sealing_against"),
    edit("claim-clock-seal", "raw/clock:find_victim", "self.seal(replaces)", "true", "the_clocks_seal"),
    edit("claim-at-birth", "raw/seat:settle", "proposal & USED != 0", "false", FROZEN),
    edit("claim-take-back", "phase:claim_in", ".release(phase.bit())", "", "claim_against_close"),
    edit("phase-sweep-inside", "phase:close_phase", "self.sweep(", "drop(inside); self.sweep(", "against_the_sweep"),
    edit("phase-help-sweep", "api:make_room", "arena.sweep_closing_phases()", "false", FROZEN),
    edit("phase-help-inside", "phase:sweep_closing_phases", "|_inside| self.sweep(1 << index)", "|it| { drop(it); self.sweep(1 << index) }", "a_helpers_sweep"),
    edit("phase-help-opening", "phase:sweep_closing_phases", "1..OPENING", "1..OPEN", "a_helpers_sweep"),
    edit("phase-generation", "phase:enter", "== phase.generation", "!= 0", "against_a_late_claim"),
    edit("phase-closed-once", "phase:close_phase", "& OPEN == 0", "== 0", "closed_twice"),
    relax("phase-leave-release", "phase:leave_if_open", "fetch_update(Release", "claim_against_close"),
    relax("phase-close-acquire", "phase:close_phase", "OPEN, AcqRel", "claim_against_close"),
    relax("phase-exit-release", "phase:drop", "fetch_sub(1, Release", "against_the_sweep"),
    relax("phase-take-acquire", "phase:open_phase", "OPENING, Acquire", "against_the_sweep", HANDOVER),
    relax("phase-open-release", "phase:open_phase", "OPEN, Release", "listing_phases"),
    relax("phase-enter-acquire", "phase:enter", "fetch_update(Acquire", "listing_phases"),
    relax("phase-is-open-acquire", "phase:is_open", "load(Acquire", "closed_phase_against"),
]
