import Policy.Engine

/-! What one event keeps. `Policy.Theorems` draws the conclusions for any sequence of them. -/

namespace Policy

/-- The session from which another has its limits after an event: itself, unless the event makes it. -/
def Engine.parent (e : Engine) : Event → Nat → Nat
  | .fork i, session => if session = e.sessions.length then i else session
  | _, session => session

def Engine.project (e : Engine) (session : Nat) : Option Nat := e.sessions[session]?.map (·.project)

/-- Whether a person is asked about this host in the event, for a command of the session `asker`, and gives this answer. -/
def Engine.answered (e : Engine) (event : Event) (asker : Nat) (host : List String) (answer : Answer) : Prop :=
  ∃ port, event = .connect asker ⟨host, port⟩ answer ∧ (e.step event).2 = .asked

/-- Whether a person grants a right in the event, to this very session or to this project. Only hosts can be granted. -/
def Engine.grants (e : Engine) (event : Event) (session : Nat) (project : Option Nat) : Right → Prop
  | .host t => e.answered event session t.host .session ∨ ∃ asker, e.project asker = project ∧ e.answered event asker t.host .always
  | _ => False

/-- What a session passes on to a fork: all that it may do, but for what was granted to it alone. -/
def Engine.passesOn (e : Engine) (session : Nat) (r : Right) : Bool :=
  e.sessions[session]?.any fun s => e.gives { s with granted := [] } r

/-- Whether a change leaves room for a right. It does if it says nothing of that kind. -/
def Change.keeps (c : Change) : Right → Bool
  | .lun use => c.bounds.all (·.allows use)
  | r => Limits.allows c r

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
structure Becomes (config : Config) (old new : Session) : Prop where
  project : new.project = old.project := by rfl
  limits : ∀ r, new.limits.allows r → old.limits.allows r := by exact fun _ => id
  consistent : old.Consistent config → new.Consistent config := by exact id

section
variable {config : Config} {sessions : List Session} {i j : Nat} {s changed new : Session}

theorem Session.consistent_load : (s.load config).Consistent config := by simp [Consistent, load]

theorem becomes_same (h : sessions[j]? = some new) : ∃ old, sessions[j]? = some old ∧ Becomes config old new :=
  ⟨new, h, {}⟩

theorem becomes_set (found : sessions[i]? = some s) (b : Becomes config s changed) :
    (sessions.set i changed)[j]? = some new → ∃ old, sessions[j]? = some old ∧ Becomes config old new := by
  by_cases h : i = j
  · exact fun _ => ⟨s, h ▸ found, by grind⟩
  · exact fun h' => becomes_same (List.getElem?_set_ne h ▸ h')

theorem becomes_narrow {c : Change} {limits : Limits} (h : s.limits.narrow c = some limits) :
    Becomes config s { s with limits, policy := s.policy.intersect limits.tools } where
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
    ∃ old, e.sessions[e.parent event j]? = some old ∧ Becomes e.config old new := by
  cases event with
  | change | retry => each_case <;> first | exact becomes_same | exact becomes_set ‹_› (becomes_narrow ‹_›)
  | switchAgent | connect | revoke | permit | spend =>
    each_case <;> first | exact becomes_same | exact becomes_set ‹_› {}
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
        exact ⟨s, ‹_›, { consistent := fun _ => Session.consistent_load }⟩
      · simp_all
    · each_case
      · exact fun h => becomes_same (by grind)
      · exact becomes_same

theorem counts_step (e : Engine) (event : Event) :
    (e.step event).1.config = e.config ∧ e.sessions.length ≤ (e.step event).1.sessions.length ∧ e.issued ≤ (e.step event).1.issued := by
  cases event <;> each_case <;> simp

theorem config_step (e : Engine) (event : Event) : (e.step event).1.config = e.config := (e.counts_step event).1

theorem length_step (e : Engine) (event : Event) : e.sessions.length ≤ (e.step event).1.sessions.length := (e.counts_step event).2.1

theorem issued_step (e : Engine) (event : Event) : e.issued ≤ (e.step event).1.issued := (e.counts_step event).2.2

theorem granted_step (e : Engine) (event : Event) (project : Nat) (host : List String) : (project, host) ∈ (e.step event).1.granted →
    (project, host) ∈ e.granted ∨ ∃ asker, e.project asker = project ∧ e.answered event asker host .always := by
  cases event with
  | connect asker t =>
    refine fun h => Or.imp_right (Exists.intro asker) ?_
    revert h
    cases t; simp only [answered, Engine.project]; each_case <;> first | exact .inl | (simp; grind)
  | _ => each_case <;> first | exact .inl | simp +contextual

theorem own_granted_step {e : Engine} {event : Event} {j : Nat} {new : Session} {host : List String} :
    (e.step event).1.sessions[j]? = some new → host ∈ new.granted →
    (∃ old, e.sessions[j]? = some old ∧ host ∈ old.granted) ∨ e.answered event j host .session := by
  have same {P : Prop} (found : e.sessions[j]? = some new) (has : host ∈ new.granted) :
      (∃ old, e.sessions[j]? = some old ∧ host ∈ old.granted) ∨ P := .inl ⟨new, found, has⟩
  have changed {P : Prop} {i : Nat} {s s' : Session} (was : e.sessions[i]? = some s) (h : i = j → host ∈ s'.granted → host ∈ s.granted ∨ P) :
      (e.sessions.set i s')[j]? = some new → host ∈ new.granted → (∃ old, e.sessions[j]? = some old ∧ host ∈ old.granted) ∨ P := by
    grind
  cases event with
  | restart | fork => each_case <;> first | exact same | (clear same changed; grind [Session.load])
  | connect _ t => cases t; simp only [answered]; each_case <;> first | exact same | exact changed ‹_› (by simp +contextual [or_imp])
  | _ => each_case <;> first | exact same | exact changed ‹_› (fun _ => .inl) | exact changed ‹_› (by simp +contextual)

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

theorem project_step {e : Engine} {event : Event} {j : Nat} {new : Session} (found : (e.step event).1.sessions[j]? = some new) :
    e.project (e.parent event j) = new.project := by
  have ⟨old, was, b⟩ := session_step found
  simp [project, was, b.project]

theorem parent_self {e : Engine} {session : Nat} (h : session < e.sessions.length) (event : Event) : e.parent event session = session := by
  cases event <;> simp [parent, Nat.ne_of_lt h]

theorem may_of_passesOn {e : Engine} {session : Nat} {r : Right} : e.passesOn session r → e.may session r := by
  simp only [may, passesOn, Option.any_eq_true]
  cases r <;> simp [gives] <;> grind

theorem passesOn_step {e : Engine} (h : e.Consistent) (event : Event) (j : Nat) (r : Right) : (e.step event).1.passesOn j r →
    e.passesOn (e.parent event j) r ∨ ∀ session, e.grants event session (e.project (e.parent event j)) r := by
  simp only [passesOn, Option.any_eq_true]
  rintro ⟨new, found, gives⟩
  have ⟨old, was, b⟩ := session_step found
  have narrower := b.limits r
  simp only [was, Option.some.injEq, exists_eq_left', project_step found]
  cases r with
  | tool name =>
    have ⟨operator, own⟩ := (b.consistent (h _ old was) name).mp gives
    exact .inl ((h _ old was name).mpr ⟨operator, narrower own⟩)
  | lun use => exact .inl (narrower gives)
  | host t =>
    have := e.granted_step event new.project t.host
    have := b.project
    simp only [Engine.gives, config_step, Limits.allows, grants, Bool.and_eq_true, Bool.or_eq_true, List.contains_iff_mem] at *
    grind

theorem may_step {e : Engine} (event : Event) (j : Nat) (project : Option Nat) (r : Right) :
    (e.step event).1.may j r → (e.step event).1.passesOn j r ∨ e.may j r ∨ e.grants event j project r := by
  simp only [may, passesOn, Option.any_eq_true]
  rintro ⟨new, found, gives⟩
  cases r with
  | tool | lun => exact .inl ⟨new, found, gives⟩
  | host t =>
    have ⟨old, was, b⟩ := session_step found
    have := b.limits (.host t)
    have := own_granted_step (host := t.host) found
    have := fun h => parent_self (e := e) (session := j) h event
    simp only [Engine.gives, Limits.allows, grants, Bool.and_eq_true, Bool.or_eq_true, List.contains_iff_mem] at *
    grind

theorem keeps_of_change {e : Engine} {i : Nat} {c : Change} {r : Right} (accepted : (e.step (.change i c)).2 = .accepted) :
    (e.step (.change i c)).1.admits i r → c.keeps r := by
  revert accepted
  simp only [admits]
  each_case <;> simp
  rename_i found _ limits narrowed
  obtain rfl := (Option.ite_none_right_eq_some.mp narrowed).2 |> Option.some.inj
  simp only [List.getElem?_set_self (List.getElem?_eq_some_iff.mp found).1, Option.any_some]
  obtain ⟨_ | _, _ | _, _ | _⟩ := c <;> cases r <;> simp [Change.keeps, Limits.allows, Allowlist.allows, Hosts.allows]

theorem admits_of_may {e : Engine} (h : e.Consistent) {session : Nat} {r : Right} : e.may session r → e.admits session r := by
  simp only [may, admits, Option.any_eq_true]
  rintro ⟨s, found, gives⟩
  refine ⟨s, found, ?_⟩
  cases r with
  | tool name => exact ((h _ s found name).mp gives).2
  | host t => exact (Bool.and_eq_true _ _ ▸ gives).1
  | lun use => exact gives

end Policy.Engine
