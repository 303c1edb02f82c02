import Policy.Invariant

/-! What holds after any sequence of changes, restarts, forks, answers and calls. -/

namespace Policy.Engine

/-- The states that an engine can be in. -/
def Reachable (e : Engine) : Prop := ∃ config limits events, e = (start config limits).run events

/-- The session of `e` that a later one is, or was forked from, through any number of forks. -/
def ancestor (e : Engine) : List Event → Nat → Nat
  | [], session => session
  | event :: rest, session => e.parent event ((e.step event).1.ancestor rest session)

theorem ancestor_self {e : Engine} {session : Nat} (h : session < e.sessions.length) (events : List Event) :
    e.ancestor events session = session := by
  induction events generalizing e with
  | nil => rfl
  | cons event rest ih =>
    rw [ancestor, ih (Nat.lt_of_lt_of_le h (e.length_step event))]
    cases event <;> simp [parent, Nat.ne_of_lt h]

theorem Reachable.invariant {e : Engine} : e.Reachable → e.Consistent ∧ e.Owned := by
  rintro ⟨config, limits, events, rfl⟩
  have h : (start config limits).Consistent ∧ (start config limits).Owned := by
    simp +contextual [Consistent, Owned, start, Session.consistent_load]
  generalize start config limits = e at h
  induction events generalizing e with
  | nil => exact h
  | cons event _ ih => exact ih _ ⟨consistent_step h.1 event, owned_step h.2 event⟩

theorem unspent_run (e : Engine) (events : List Event) : ∀ w ∈ (e.run events).unspent, w ∈ e.unspent ∨ e.issued ≤ w.id := by
  induction events generalizing e with
  | nil => exact fun _ => .inl
  | cons event rest ih =>
    intro w unspent
    have := ih _ w unspent
    have := e.unspent_step event w
    have := e.issued_step event
    grind

/-- Whatever a session may do, it or its ancestor could do before, or a person has granted since. -/
theorem no_widening {e : Engine} (h : e.Reachable) (events : List Event) (session : Nat) (r : Right) :
    (e.run events).may session r → e.may (e.ancestor events session) r ∨ ∃ event ∈ events, event.grants r := by
  replace h := h.invariant.1
  induction events generalizing e with
  | nil => exact .inl
  | cons event rest ih =>
    have later := ih (consistent_step h event)
    have first := may_step h event ((e.step event).1.ancestor rest session) r
    grind [run, ancestor]

/-- What a session's limits leave out, it and its forks may never do, even if a person grants it. -/
theorem limits_hold {e : Engine} (h : e.Reachable) (events : List Event) (session : Nat) (r : Right) :
    (e.run events).may session r → e.admits (e.ancestor events session) r := by
  replace h := h.invariant.1
  induction events generalizing e with
  | nil => exact admits_of_may h
  | cons event rest ih => exact fun may => e.admits_step event _ r (ih (consistent_step h event) may)

/-- No session ever has a tool that the operator's list lacks. -/
theorem operator_holds {e : Engine} (h : e.Reachable) (session : Nat) (tool : String) :
    e.may session (.tool tool) → e.config.tools.allows tool := by
  simp only [may, Option.any_eq_true]
  exact fun ⟨s, found, gives⟩ => ((h.invariant.1 _ s found tool).mp gives).1

/-- Whether spending this witness now would start a tool. -/
def runs (e : Engine) (witness : Nat) : Prop := (e.step (.spend witness)).2 = .accepted

theorem runs_iff {e : Engine} {id : Nat} : e.runs id ↔ ∃ w ∈ e.unspent, w.id = id ∧ e.may w.session (.tool w.tool) := by
  simp [runs, step]

/-- A witness that has been spent never runs anything again. -/
theorem spent_runs_nothing {e : Engine} {id : Nat} (issued : id < e.issued) (events : List Event) :
    ¬ (e.run (.spend id :: events)).runs id := by
  rw [runs_iff]
  rintro ⟨w, unspent, rfl, _⟩
  simpa [step, Nat.not_le.mpr issued] using unspent_run _ events w unspent

/-- Nor does one from before a restart. -/
theorem restart_voids {e : Engine} {id : Nat} (issued : id < e.issued) (events : List Event) :
    ¬ (e.run (.restart :: events)).runs id := by
  rw [runs_iff]
  rintro ⟨w, unspent, rfl, _⟩
  simpa [step, Nat.not_le.mpr issued] using unspent_run _ events w unspent

/-- Nor does one whose tool has been taken from its session since it was issued. -/
theorem stale_runs_nothing {e : Engine} (h : e.Reachable) {id : Nat} (issued : id < e.issued)
    (stale : ¬ e.runs id) (events : List Event) : ¬ (e.run events).runs id := by
  rw [runs_iff] at *
  rintro ⟨w, unspent, rfl, may⟩
  have old : w ∈ e.unspent := by have := unspent_run e events w unspent; grind
  have before := no_widening h events _ _ may
  rw [ancestor_self (h.invariant.2 w old)] at before
  exact stale ⟨w, old, rfl, by simpa [Event.grants] using before⟩

end Policy.Engine
