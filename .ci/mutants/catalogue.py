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
    test: str  # the one that kills it


def edit(name: str, place: str, old: str, new: str, check: str) -> Mutant:
    """`place` is `file:function`, and `check` is a loom model or `suite:test`."""
    file, function = place.split(":")
    suite, test = check.split(":", 1) if check.startswith(("unit:", "crossbeam:")) else ("loom", check)
    return Mutant(name, f"{file}.rs", function, old, new, suite, test)


def relax(name: str, place: str, old: str, check: str) -> Mutant:
    """Makes the ordering that `old` ends with Relaxed."""
    ordering = next(o for o in ("Acquire", "Release", "AcqRel", "SeqCst") if old.endswith(o))
    return edit(name, place, old, old.removesuffix(ordering) + "core::sync::atomic::Ordering::Relaxed", check)


def cut(name: str, place: str, old: str, check: str) -> Mutant:
    return edit(name, place, old, "", check)


FROZEN = "unit:one_frozen_call_blocks_nothing_with_fixed"
DEAD = "unit:a_call_that_never_resumes"
REUSE = "unit:readers_come_before_reuse"
MAKERS = "unit:makers_of_values"
WHOLE = "unit:a_node_is_whole"
COPY = "a_copy_against_the_reuse"
GUARD = "crossbeam:readers::guard_against"

MUTANTS: list[Mutant] = [
    # Hits.
    relax("read-version-acquire", "raw/read:read_live", "version().load(Acquire", "hit_on_the_old_shape"),
    relax("read-seat-acquire", "raw/read:read_live", "seat.load(Acquire", "half_written_slot"),
    cut("read-fence", "raw/read:read_live", "fence(Acquire);", "unpinned_hit_against_slot_reuse"),
    edit("read-recheck", "raw/read:read_live", "!= version", "!= version && false", "unpinned_hit_against_slot_reuse"),
    cut("read-liveness", "raw/read:read_live", "!occupant.is(leaf) ||", "half_written_slot"),
    cut("read-generation", "raw/read:check", "leaf.handle() == handle &&", "stale_handle"),
    cut("write-fence", "raw/leaf:write", "fence(Release);", "unpinned_hit_against_slot_reuse"),
    edit("write-generation", "raw/leaf:write", "overflowing_add(1)", "overflowing_add(0)", "stale_handle"),
    edit("write-carry", "raw/leaf:write", "u32::from(carry)", "0", "unit:generation_carries"),
    relax("key-acquire", "raw/secrets:settled_key", "load(Acquire", "race_for_the_key"),
    relax("key-release", "raw/secrets:draw_secrets", "store(1, Release", "race_for_the_key"),
    # Readers.
    relax("resolve-seat-acquire", "raw/read:seated_as", "load(Acquire", "guessed_handle"),
    cut("resolve-generation", "raw/read:seated_as", "&& leaf.handle() == handle", "stale_handle"),
    cut("resolve-liveness", "raw/read:seated_as", "occupant.is(leaf) &&", "stale_handle"),
    cut("resolve-overflow-fence", "raw/borrow:new", "fence(SeqCst);", "overflow_resolve"),
    relax("resolve-entries-acquire", "raw/borrow:seated", "load(Acquire", "listing_against_insert"),
    # Names.
    cut("name-fence", "raw/call:announce", "fence(SeqCst);", "holds::hold_against"),
    cut("name-found", "raw/call:live_leaf", "self.announce(Role::Found, Link::leaf(leaf.id));", FROZEN),
    cut("name-replaced", "raw/insert:intern", "self.name(Role::Replaced, chosen.replaces.node());", FROZEN),
    cut("name-followed", "raw/trie:follow", "self.announce(role, edge.link.node());", FROZEN),
    edit("name-recheck", "raw/trie:follow", "== edge.link", "== edge.link || true", FROZEN),
    edit("name-uncounted", "raw/lanes:is_named", "self.has_users(node) ||", "", "overflow_resolve"),
    relax("name-users-acquire", "raw/lanes:has_users", "load(Acquire", "unit:the_epoch_passed"),
    relax("name-users-release", "raw/lanes:count_user", "fetch_update(Release", REUSE),
    relax("name-lane-acquire", "raw/lanes:is_named_in_a_lane", "state().load(Acquire", "unit:the_epoch_passed"),
    # Seats and proposals.
    relax("seat-replace-release", "raw/seat:replace", "new.0, Release", "listing_against_insert"),
    relax("seat-settle-acquire", "raw/seat:settle", "seat.load(Acquire", "came_and_went"),
    relax("seat-proposal-acquire", "raw/seat:settle", "proposal().load(Acquire", "same_shape_inserted"),
    relax("seat-settled-release", "raw/seat:settle_own", "WITHDRAWN }, Release", "same_shape_inserted"),
    relax("seat-clear-acquire", "raw/call:leaf_in_seat", "load(Acquire", REUSE),
    relax("seat-victim-acquire", "raw/seat:confirm", "load(Acquire", "unit:confirmed_victim"),
    edit("seat-withdraw", "raw/seat:settle_own", "else { WITHDRAWN }", "else { proposal.replaces.with_used(resident).0 }", "unit:proposal_that_has_failed"),
    cut("seat-note", "raw/seat:ready_to_leave", "self.arena.leaf(id).note_seated();", FROZEN),
    edit("seat-help", "raw/seat:settle", "if replace(", "if false && replace(", FROZEN),
    cut("seat-owner-was-helped", "raw/seat:settle_own", "|| self.settle(leaf)", "helping_a_pending"),
    cut("seat-adopt-unsettled", "raw/insert:adopt", "self.settle(leaf) &&", "helping_a_pending"),
    edit("seat-vacancy", "raw/pool:trade_for", "{ FROM_A_VACANCY }", "{ 0 }", "unit:named_in_a_vacancy"),
    edit("seat-last-look", "api:recover", ".is_linked(shape.words(), hash)", ".evicted().is_some()", "one_resident_twice"),
    edit("seat-shared-counter", "raw/books:book_outcome", "!self.has_own_lane", "false", "unit:lose_no_count"),
    # The trie.
    relax("trie-link-acquire", "raw/trie:read", "load(Acquire", "helping_a_pending"),
    relax("trie-link-release", "raw/trie:swing", "new.0, Release", WHOLE),
    edit("trie-freeze-acquire", "raw/trie:prune", "FROZEN, AcqRel", "FROZEN, Release", "unit:passes_on_a_survivor"),
    edit("trie-freeze-release", "raw/trie:prune", "FROZEN, AcqRel", "FROZEN, Acquire", "at_the_survivor"),
    relax("trie-walk-acquire", "raw/walk:next", "cell.load(Acquire", "dump_against_insert"),
    edit("trie-freeze", "raw/trie:prune", "fetch_or(Link::FROZEN, AcqRel)", "load(Acquire)", "at_the_survivor"),
    edit("trie-unmark", "raw/trie:prune", "survivor.unmarked()", "survivor", "both_siblings_doomed"),
    cut("trie-help-prune", "raw/trie:descend", "arena.prune(above);", FROZEN),
    edit("trie-which-leaf-went", "raw/trie:unlink", "== Some(leaf.id)", ".is_some()", "both_siblings_doomed"),
    cut("trie-help-unlink", "raw/insert:adopt", "self.unlink(leaf);", FROZEN),
    edit("trie-lost-link", "raw/trie:link", "Ok(edge.swing(new))", "Ok(edge.swing(new) || true)", "same_shape_inserted"),
    # Spare leaves and branches.
    relax("pool-give-release", "raw/pool:drop", "refill, Release", MAKERS),
    relax("pool-branch-acquire", "raw/pool:take_branch", "left.0, Acquire", "unit:branch_that_was_given_back"),
    relax("pool-branch-release", "raw/pool:give_back_branch", "EMPTY.0, Release", "unit:branch_that_was_given_back"),
    edit("pool-exclusive", "raw/pool:try_take", "exchange_and_fence(cell, refill, EMPTIED)", "(exchange_and_fence(cell, refill, EMPTIED) || true)", FROZEN),
    edit("pool-recheck", "raw/pool:try_take", "== Slot::Free;", "== Slot::Free || true;", "unit:came_back_to_its_cell"),
    edit("pool-no-grace", "raw/pool:retire", "epoch.tag(RETIRED)", "UNSEEN", "readers::guard_against"),
    cut("pool-unused-branch", "raw/trie:link", "self.give_back_branch(branch);", "equal_hashes"),
    # Epochs.
    edit("epoch-grace", "raw/epoch:is_shortly_after", "Self::GRACE", "1", "grace_covers"),
    edit("epoch-wrap", "raw/epoch:is_shortly_after", "wrapping_sub", "abs_diff", "unit:across_the_epochs_wrap"),
    edit("epoch-lane-fence", "sync/mod:exchange_and_fence", "|_| fence(SeqCst)", "|_| fence(Acquire)", "readers::resolve_against"),
    edit("epoch-lane-acquire", "sync/mod:exchange_and_fence", ".inspect(|_| fence(SeqCst))", "", MAKERS),
    cut("epoch-scan-fence", "raw/lanes:advance", "fence(SeqCst);", "anothers_steps"),
    cut("epoch-overflow-fence", "raw/lanes:new", "fence(SeqCst);", "overflow_pin_against"),
    relax("epoch-unpin-release", "raw/lanes:free_lane", "IDLE, Release", "readers::resolve_against"),
    relax("epoch-overflow-release", "raw/lanes:drop", "fetch_sub(1, Release", REUSE),
    relax("epoch-scan-acquire", "raw/lanes:advance", "state().load(Acquire", REUSE),
    relax("epoch-overflow-acquire", "raw/lanes:advance", "next()).load(Acquire", REUSE),
    relax("epoch-step-release", "raw/lanes:advance", "next, Release", REUSE),
    relax("epoch-now-acquire", "raw/epoch:now", "load(Acquire", "unit:the_guards_that_saw_it"),
    edit("epoch-scan", "raw/lanes:advance", "self.lanes()", "self.lanes().skip(1)", "grace_covers"),
    edit("epoch-overflow-scan", "raw/lanes:advance", "!= 0;", "== !0;", "overflow_guard"),
    edit("epoch-passed-call", "raw/lanes:advance", "has_laggards = true;", "", FROZEN),
    edit("epoch-passed-reader", "raw/lanes:advance", "|= !self", "|= false && !self", "passes_a_reader"),
    edit("epoch-waits-for-a-call", "raw/lanes:advance", "has_laggards = true;", "is_held = true;", DEAD),
    edit("epoch-crossbeam-defer", "epoch/crossbeam:lets_pass", "guard.defer(", "(|step: &dyn Fn() -> _| step())(&", GUARD),
    relax("epoch-crossbeam-step", "epoch/crossbeam:lets_pass", "next, Release", "unit:crossbeam_passes_on"),
    # Values.
    relax("value-get-acquire", "raw/values:get", "load(Acquire", MAKERS),
    relax("value-attach-release", "raw/values:attach", "fetch_update(Release", MAKERS),
    edit("value-one-wins", "raw/values:attach", "cell & FULL == 0", "cell & CLAIMED == 0", "two_makers"),
    cut("value-leave-fence", "raw/values:drop_promptly", "fence(SeqCst);", "last_of_reader_and_evictor"),
    cut("value-readers-fence", "raw/lanes:has_value_readers", "fence(SeqCst);", "a_leaving_reader"),
    relax("value-readers-acquire", "raw/lanes:has_value_readers", "load(Acquire", "unit:an_unread_value"),
    edit("value-recheck", "raw/values:drop_promptly", "if is_unread() {", "if true {", "unit:dropper_that_comes_late"),
    relax("copy-acquire", "raw/values:copy", "seen = cell.load(Acquire", "a_copy_against_the_maker"),
    cut("copy-fence", "raw/values:copy", "fence(Acquire);", COPY),
    edit("copy-recheck", "raw/values:copy", "== seen", "== seen || true", COPY),
    relax("copy-recheck-acquire", "raw/values:copy", "generation.\n        cell.load(Acquire", COPY),
    cut("copy-store-fence", "raw/values:store", "fence(Release);", COPY),
    edit("copy-generation", "copied:copy_found", "handle.has_version(version)", "(handle.has_version(version) | true)", COPY),
    edit("value-detach", "raw/pool:try_take", "it.detach(leaf)", "it.is_busy(leaf) || true", FROZEN),
    # Residency, holds and phases.
    edit("claim-seat-bit", "raw/residency:claim", ".claimed().0", ".0", "claim_against_evict"),
    edit("claim-past-seal", "raw/residency:claim", "more < SEALED", "true", "sealing_against"),
    edit("claim-no-seal", "raw/residency:seal", "(0, SEALED,", "(0, 0,", "sealing_against"),
    cut("claim-finish-eviction", "raw/residency:claim", "let _ = self.vacate(leaf, Cause::Evicted);", "sealing_against"),
    relax("claim-acquire", "raw/residency:claim", "fetch_update(Acquire", "unit:falls_before_it_rises"),
    relax("claim-release", "raw/residency:release", "claim.0, Release", "unit:falls_before_it_rises"),
    edit("claim-clock-seal", "raw/seat:ready_to_leave", "Leaf::seal", "|leaf| !leaf.is_resident()", "the_clocks_seal"),
    edit("claim-at-birth", "raw/seat:settle", "proposed.is_used()", "false", FROZEN),
    edit("claim-take-back", "phase:take_back", "self.release(leaf, phase.claim());", "", "claim_against_close"),
    edit("hold-moves-on", "raw/clock:is_all_resident", "== releases", "== releases || is_full", "a_hold_moves_on"),
    edit("phase-sweep-inside", "phase:close_phase", "self.sweep(", "drop(inside); self.sweep(", "against_the_sweep"),
    edit("phase-help-sweep", "api:recover", "arena.sweep_closing_phases()", "false", FROZEN),
    edit("phase-help-inside", "phase:sweep_closing_phases", "|_inside| self.sweep(Claim::of_phase(index))", "|it| { drop(it); self.sweep(Claim::of_phase(index)) }", "a_helpers_sweep"),
    edit("phase-help-opening", "phase:sweep_closing_phases", "1..OPENING", "1..OPEN", "a_helpers_sweep"),
    edit("phase-generation", "phase:enter", "== phase)", "== phase || true)", "against_a_late_claim"),
    edit("phase-closed-once", "phase:close_phase", "& OPEN == 0", "== 0", "closed_twice"),
    relax("phase-leave-release", "phase:leave_if_open", "fetch_update(Release", "overflow_claim_against_close"),
    relax("phase-close-acquire", "phase:close_phase", "OPEN, AcqRel", "overflow_claim_against_close"),
    relax("phase-exit-release", "phase:drop", "fetch_sub(1, Release", "against_the_sweep"),
    relax("phase-take-acquire", "phase:open_phase", "OPENING, Acquire", "unit:closed_before_its_place"),
    relax("phase-open-release", "phase:open_phase", "OPEN, Release", "listing_phases"),
    relax("phase-enter-acquire", "phase:enter", "fetch_update(Acquire", "listing_phases"),
    relax("phase-is-open-acquire", "phase:open_phase_at", "load(Acquire", "closed_phase_against"),
]
