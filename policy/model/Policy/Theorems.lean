import Policy.Invariant

/-! What holds after any sequence of changes, restarts, forks, answers and calls. -/

namespace Policy.Engine

/-- The states that an engine can be in. -/
def Reachable (e : Engine) : Prop := ∃ config sessions events, e = (start config sessions).run events

/-- The session of `e` that a later one is, or was forked from, through any number of forks. -/
def ancestor (e : Engine) : List Event → Nat → Nat
  | [], session => session
  | event :: rest, session => e.parent event ((e.step event).1.ancestor rest session)

/-- Whether a person grants the right during the events: to this session, or to its owner for its project. -/
def grantedIn (e : Engine) : List Event → Nat → Right → Prop
  | [], _, _ => False
  | event :: rest, session, r =>
    e.grants event session (e.project (e.ancestor (event :: rest) session)) r ∨ (e.step event).1.grantedIn rest session r

theorem ancestor_self {e : Engine} {session : Nat} (h : session < e.sessions.length) (events : List Event) :
    e.ancestor events session = session := by
  induction events generalizing e with
  | nil => rfl
  | cons event rest ih => rw [ancestor, ih (Nat.lt_of_lt_of_le h (e.length_step event)), parent_self h]

theorem Reachable.invariant {e : Engine} : e.Reachable → e.Consistent ∧ e.Owned := by
  rintro ⟨config, limits, events, rfl⟩
  have h : (start config limits).Consistent ∧ (start config limits).Owned := by
    refine ⟨fun _ _ found => ?_, by simp [Owned, start]⟩
    obtain ⟨_, _, rfl⟩ := List.mem_map.mp (List.mem_of_getElem? found)
    exact Session.consistent_load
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

theorem config_run (e : Engine) (events : List Event) : (e.run events).config = e.config := by
  induction events generalizing e <;> simp [run, config_step, *]

theorem Reachable.step {e : Engine} (event : Event) : e.Reachable → (e.step event).1.Reachable := by
  rintro ⟨config, sessions, events, rfl⟩
  refine ⟨config, sessions, events ++ [event], ?_⟩
  generalize start config sessions = e
  induction events generalizing e <;> simp [run, *]

theorem exists_of_may {e : Engine} {session : Nat} {r : Right} (h : e.may session r) : session < e.sessions.length := by
  grind [may]

theorem not_grantedIn_tool (e : Engine) (events : List Event) (session : Nat) (tool : String) : ¬ e.grantedIn events session (.tool tool) := by
  induction events generalizing e <;> simp [grantedIn, grants, *]

/-- Whatever a session may do, it could do before, or its ancestor passed on, or a person has granted to it since. -/
theorem no_widening {e : Engine} (h : e.Reachable) (events : List Event) (session : Nat) (r : Right) :
    (e.run events).may session r → e.may session r ∨ e.passesOn (e.ancestor events session) r ∨ e.grantedIn events session r := by
  induction events generalizing e with
  | nil => exact .inl
  | cons event rest ih =>
    have later := ih (h.step event)
    have own := e.may_step event session (e.project (e.ancestor (event :: rest) session)) r
    have inherited := passesOn_step h.invariant.1 event ((e.step event).1.ancestor rest session) r
    have self := fun may => ancestor_self (@exists_of_may (e.step event).1 session r may) rest
    simp only [run, ancestor, grantedIn] at *
    grind

/-- What a session's limits leave out, it and its forks may never do, even if a person grants it. -/
theorem limits_hold {e : Engine} (h : e.Reachable) (events : List Event) (session : Nat) (r : Right) :
    (e.run events).may session r → e.admits (e.ancestor events session) r := by
  replace h := h.invariant.1
  induction events generalizing e with
  | nil => exact admits_of_may h
  | cons event rest ih => exact fun may => e.admits_step event _ r (ih (consistent_step h event) may)

/-- A change that is accepted holds for good: for the session, and for the forks made of it afterwards. -/
theorem narrowing_holds {e e' : Engine} (h : e.Reachable) {i : Nat} {c : Change} (changed : e.step (.change i c) = (e', .accepted))
    (events : List Event) (session : Nat) (descends : e'.ancestor events session = i) (r : Right) :
    (e'.run events).may session r → c.keeps r := by
  obtain rfl : (e.step (.change i c)).1 = e' := by rw [changed]
  exact fun may => keeps_of_change (by rw [changed]) (descends ▸ limits_hold (h.step _) events session r may)

/-- After a revocation, a session reaches the host only if the operator lists it, or a person grants it again. -/
theorem revoking_holds {e : Engine} (h : e.Reachable) {session : Nat} (there : session < e.sessions.length) (t : Target) (events : List Event) :
    let e' := (e.step (.revoke session t.host)).1
    (e'.run events).may session (.host t) → e.config.hosts.any (·.covers t) ∨ e'.grantedIn events session (.host t) := by
  intro e' may
  have now : e'.may session (.host t) → e.config.hosts.any (·.covers t) := by
    simp +contextual [e', step, Engine.at, Engine.may, set, gives, there]
  have later := no_widening (e := e') (h.step _) events session _ may
  rw [ancestor_self (Nat.lt_of_lt_of_le there (e.length_step _))] at later
  grind [may_of_passesOn]

/-- No session ever has a tool that the operator's list lacks. -/
theorem operator_holds (config : Config) (sessions : List (Nat × Limits)) (events : List Event) (session : Nat) (tool : String) :
    ((start config sessions).run events).may session (.tool tool) → config.tools.allows tool := by
  have consistent := (Reachable.invariant ⟨config, sessions, events, rfl⟩).1
  simp only [may, Option.any_eq_true, Consistent, config_run] at *
  exact fun ⟨s, found, gives⟩ => ((consistent _ s found tool).mp gives).1

/-- Whether spending this witness now would start a tool. -/
def runs (e : Engine) (witness : Nat) : Prop := (e.step (.spend witness)).2 = .accepted

theorem runs_iff {e : Engine} {id : Nat} : e.runs id ↔ ∃ w ∈ e.unspent, w.id = id ∧ e.may w.session (.tool w.tool) := by
  simp [runs, step]

/-- A call that is permitted can run. So the other theorems do not hold merely because nothing ever does. -/
theorem permitted_runs {e e' : Engine} {session : Nat} {tool : String} (permitted : e.step (.permit session tool) = (e', .accepted)) :
    e'.runs e.issued := by
  revert permitted
  each_case <;> simp
  rintro rfl
  simp_all [runs_iff, may, gives]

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
  exact stale ⟨w, old, rfl, by grind [may_of_passesOn, not_grantedIn_tool]⟩

end Policy.Engine
