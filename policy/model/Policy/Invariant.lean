import Policy.Engine

/-! What one event keeps. `Policy.Theorems` draws the conclusions for any sequence of them. -/

namespace Policy

/-- The session from which another has its limits after an event: itself, unless the event makes it. -/
def Engine.parent (e : Engine) : Event → Nat → Nat
  | .fork i, session => if session = e.sessions.length then i else session
  | _, session => session

/-- Whether a person allows this host in the event, for more than one call. -/
def Event.grantsHost : Event → List String → Prop
  | .connect _ asked answer, host => host = asked.host ∧ (answer = .session ∨ answer = .always)
  | _, _ => False

/-- Hosts are the only rights that anyone can grant. -/
def Event.grants (event : Event) : Right → Prop
  | .host t => event.grantsHost t.host
  | _ => False

/-- Whether a session's stored limits leave room for a right. -/
def Engine.admits (e : Engine) (session : Nat) (r : Right) : Bool :=
  e.sessions[session]?.any (·.limits.allows r)

/-- What is in memory agrees with what is stored, so a restart changes nothing. -/
def Session.Consistent (config : Config) (s : Session) : Prop :=
  ∀ tool, s.policy.allows tool ↔ config.tools.allows tool ∧ s.limits.tools.allows tool

def Engine.Consistent (e : Engine) : Prop := ∀ (i : Nat) s, e.sessions[i]? = some s → s.Consistent e.config

/-- Every witness belongs to a session that exists. -/
def Engine.Owned (e : Engine) : Prop := ∀ w ∈ e.unspent, w.session < e.sessions.length

theorem Limits.allows_of_narrow {l new : Limits} {c : Change} (h : l.narrow c = some new) (r : Right) :
    new.allows r → l.allows r := by
  simp only [narrow, Option.ite_none_right_eq_some, Option.some.injEq, Bool.and_eq_true, Bool.or_eq_true] at h
  obtain ⟨⟨⟨tools, hosts⟩, bounds⟩, rfl⟩ := h
  cases r <;> simp only [allows]
  · cases h : c.tools <;> simp_all <;> exact Allowlist.allows_of_within tools
  · cases h : c.hosts <;> simp_all <;> exact Hosts.allows_of_within hosts
  · cases h : c.bounds <;> cases h' : l.bounds <;> simp_all
    exact Bounds.allows_of_within bounds

/-- All that an event can make of a session. -/
structure Becomes (config : Config) (event : Event) (old new : Session) : Prop where
  limits : ∀ r, new.limits.allows r → old.limits.allows r := by exact fun _ => id
  consistent : old.Consistent config → new.Consistent config := by exact id
  granted : ∀ host ∈ new.granted, host ∈ old.granted ∨ event.grantsHost host := by exact fun _ => .inl

section
variable {config : Config} {event : Event} {sessions : List Session} {i j : Nat} {s changed new : Session}

theorem Session.consistent_load : (s.load config).Consistent config := by simp [Consistent, load]

theorem becomes_same (h : sessions[j]? = some new) : ∃ old, sessions[j]? = some old ∧ Becomes config event old new :=
  ⟨new, h, {}⟩

theorem becomes_set (found : sessions[i]? = some s) (b : Becomes config event s changed) :
    (sessions.set i changed)[j]? = some new → ∃ old, sessions[j]? = some old ∧ Becomes config event old new := by
  by_cases h : i = j
  · exact fun _ => ⟨s, h ▸ found, by grind⟩
  · exact fun h' => becomes_same (List.getElem?_set_ne h ▸ h')

theorem becomes_narrow {c : Change} {limits : Limits} (h : s.limits.narrow c = some limits) :
    Becomes config event s { s with limits, policy := s.policy.intersect limits.tools } where
  limits := Limits.allows_of_narrow h
  consistent := fun before tool => by
    have : limits.tools.allows tool → s.limits.tools.allows tool := Limits.allows_of_narrow h (.tool tool)
    simp only [Allowlist.allows_intersect, before tool]
    grind
end

namespace Engine

/-- Splits a step into its cases. -/
macro "each_case" : tactic => `(tactic| (simp only [step, Engine.at, change, connect, set]; repeat' split))

theorem session_step {e : Engine} {event : Event} {j : Nat} {new : Session} : (e.step event).1.sessions[j]? = some new →
    ∃ old, e.sessions[e.parent event j]? = some old ∧ Becomes e.config event old new := by
  cases event with
  | change | retry => each_case <;> first | exact becomes_same | exact becomes_set ‹_› (becomes_narrow ‹_›)
  | switchAgent | connect | revoke | permit | spend =>
    each_case <;> first | exact becomes_same | exact becomes_set ‹_› { granted := by simp +contextual [Event.grantsHost, or_comm] }
  | restart =>
    simp only [step, parent, List.getElem?_map, Option.map_eq_some_iff]
    rintro ⟨old, found, rfl⟩
    exact ⟨old, found, { consistent := fun _ => Session.consistent_load }⟩
  | fork i =>
    simp only [parent]
    split
    · each_case
      · rename_i s _
        intro h
        obtain rfl : Session.load e.config { s with granted := [] } = new := by simp_all
        exact ⟨s, ‹_›, { consistent := fun _ => Session.consistent_load, granted := by simp [Session.load] }⟩
      · simp_all
    · each_case
      · exact fun h => becomes_same (by grind)
      · exact becomes_same

theorem config_step (e : Engine) (event : Event) : (e.step event).1.config = e.config := by
  cases event <;> each_case <;> rfl

theorem length_step (e : Engine) (event : Event) : e.sessions.length ≤ (e.step event).1.sessions.length := by
  cases event <;> each_case <;> simp

theorem granted_step (e : Engine) (event : Event) : ∀ host ∈ (e.step event).1.granted, host ∈ e.granted ∨ event.grantsHost host := by
  cases event <;> each_case <;> simp +contextual [Event.grantsHost, or_comm]

theorem issued_step (e : Engine) (event : Event) : e.issued ≤ (e.step event).1.issued := by
  cases event <;> each_case <;> simp

/-- A new witness has a new id. -/
theorem unspent_step (e : Engine) (event : Event) :
    ∀ w ∈ (e.step event).1.unspent, w ∈ e.unspent ∨ w.id = e.issued ∧ w.session < e.sessions.length := by
  cases event <;> each_case <;> simp +contextual
  exact .inr (List.getElem?_eq_some_iff.mp ‹_›).1

theorem owned_step {e : Engine} (h : e.Owned) (event : Event) : (e.step event).1.Owned := fun w unspent =>
  Nat.lt_of_lt_of_le ((e.unspent_step event w unspent).elim (h w) (·.2)) (e.length_step event)

theorem consistent_step {e : Engine} (h : e.Consistent) (event : Event) : (e.step event).1.Consistent := fun _ _ found =>
  have ⟨old, was, b⟩ := session_step found
  e.config_step event ▸ b.consistent (h _ old was)

theorem admits_step (e : Engine) (event : Event) (session : Nat) (r : Right) :
    (e.step event).1.admits session r → e.admits (e.parent event session) r := by
  simp only [admits, Option.any_eq_true]
  rintro ⟨new, found, allows⟩
  have ⟨old, was, b⟩ := session_step found
  exact ⟨old, was, b.limits r allows⟩

theorem may_step {e : Engine} (h : e.Consistent) (event : Event) (session : Nat) (r : Right) :
    (e.step event).1.may session r → e.may (e.parent event session) r ∨ event.grants r := by
  simp only [may, Option.any_eq_true]
  rintro ⟨new, found, gives⟩
  have ⟨old, was, b⟩ := session_step found
  have narrower := b.limits r
  simp only [was, Option.some.injEq, exists_eq_left']
  cases r with
  | tool name =>
    have ⟨operator, own⟩ := (b.consistent (h _ old was) name).mp gives
    exact .inl ((h _ old was name).mpr ⟨operator, narrower own⟩)
  | lun use => exact .inl (narrower gives)
  | host t =>
    have forSession := b.granted t.host
    have forProject := e.granted_step event t.host
    simp only [Engine.gives, config_step, Limits.allows, Event.grants, Bool.and_eq_true, Bool.or_eq_true, List.contains_iff_mem] at *
    grind

theorem admits_of_may {e : Engine} (h : e.Consistent) {session : Nat} {r : Right} : e.may session r → e.admits session r := by
  simp only [may, admits, Option.any_eq_true]
  rintro ⟨s, found, gives⟩
  refine ⟨s, found, ?_⟩
  cases r with
  | tool name => exact ((h _ s found name).mp gives).2
  | host t => exact (Bool.and_eq_true _ _ ▸ gives).1
  | lun use => exact gives

end Policy.Engine
