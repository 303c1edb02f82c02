import Policy.Allowlist
import Policy.Bounds
import Policy.Hosts

/-! An engine with its sessions, and all that can happen to their authority. -/

namespace Policy

/-- What the operator has set, and the project names. Nothing here changes it. -/
structure Config where
  tools : Allowlist
  hosts : List Target

/-- What a session's journal says that it may do. -/
structure Limits where
  tools : Allowlist
  hosts : Hosts
  /-- A session that has none can never get any. -/
  bounds : Option Bounds

/-- A request to change the limits. Each part that is `none` is left as it is. -/
abbrev Change := Limits

/-- The limits after a change, unless any part of it would widen them. -/
def Limits.narrow (l : Limits) (c : Change) : Option Limits :=
  if (c.tools.isNone || c.tools.within l.tools) && (c.hosts.isNone || c.hosts.within l.hosts) &&
    c.bounds.all (fun b => l.bounds.any b.within)
  then some { tools := c.tools.or l.tools, hosts := c.hosts.or l.hosts, bounds := c.bounds.or l.bounds }
  else none

/-- What counts of a change that is sent again: it may not undo what has happened since. -/
def Limits.repeated (l : Limits) (c : Change) : Change :=
  { c with tools := l.tools.intersect c.tools, hosts := l.hosts.intersect c.hosts }

structure Session where
  /-- Its owner and its project, as one number. Sessions that differ in either share no grant. -/
  project : Nat
  limits : Limits
  /-- The tools of its agent, which can be switched at will. -/
  agent : Allowlist
  /-- The hosts that a person has allowed for this session alone. -/
  granted : List (List String)
  /-- The `policy.Policy` that calls ask. It is in memory only. -/
  policy : Allowlist

/-- A session as it is read from its journal. -/
def Session.load (config : Config) (s : Session) : Session :=
  { s with policy := config.tools.intersect s.limits.tools }

/-- The proof that one call was permitted. -/
structure Witness where
  id : Nat
  session : Nat
  tool : String

structure Engine where
  config : Config
  /-- Sessions are known by their places here. -/
  sessions : List Session
  /-- The hosts that a person has allowed, each with the project that it is allowed for. -/
  granted : List (Nat × List String) := []
  /-- How many witnesses there have been. -/
  issued : Nat := 0
  unspent : List Witness := []

/-- A new engine, with a session for each project and limits. -/
def Engine.start (config : Config) (sessions : List (Nat × Limits)) : Engine :=
  { config, sessions := sessions.map fun (project, limits) => .load config { project, limits, agent := none, granted := [], policy := none } }

/-- Something that a session may do, or may not. -/
inductive Right
  | tool (name : String)
  | host (target : Target)
  | lun (use : Use)

/-- Whether the limits leave room for a right. -/
def Limits.allows (l : Limits) : Right → Bool
  | .tool name => l.tools.allows name
  | .host target => l.hosts.allows target
  | .lun use => l.bounds.any (·.allows use)

def Engine.gives (e : Engine) (s : Session) : Right → Bool
  | .tool name => s.policy.allows name
  | .host t => s.limits.hosts.allows t &&
    (e.config.hosts.any (·.covers t) || e.granted.contains (s.project, t.host) || s.granted.contains t.host)
  | .lun use => s.limits.allows (.lun use)

/-- Authority: whether a session may do something now, with nobody asked. -/
def Engine.may (e : Engine) (session : Nat) (r : Right) : Bool :=
  e.sessions[session]?.any (e.gives · r)

/-- What a person says about a host. -/
inductive Answer | no | once | session | always
  deriving DecidableEq

inductive Event
  | change (session : Nat) (change : Change)
  /-- A message comes again, with a key that the session knows. -/
  | retry (session : Nat) (change : Change)
  | switchAgent (session : Nat) (agent : Allowlist)
  | fork (session : Nat)
  /-- The process ends, and another opens the same store. -/
  | restart
  /-- A command wants a connection. If a person is asked, they answer so. -/
  | connect (session : Nat) (target : Target) (answer : Answer)
  /-- Every grant of a host that holds for the session is revoked. -/
  | revoke (session : Nat) (host : List String)
  /-- A call asks for a witness. -/
  | permit (session : Nat) (tool : String)
  /-- A call spends a witness, to start its tool. -/
  | spend (witness : Nat)

inductive Outcome | accepted | refused | asked
  deriving DecidableEq

def Engine.set (e : Engine) (session : Nat) (s : Session) : Engine :=
  { e with sessions := e.sessions.set session s }

def Engine.change (e : Engine) (session : Nat) (s : Session) (c : Change) : Engine × Outcome :=
  match s.limits.narrow c with
  | some limits => (e.set session { s with limits, policy := s.policy.intersect limits.tools }, .accepted)
  | none => (e, .refused)

def Engine.connect (e : Engine) (session : Nat) (s : Session) (t : Target) (answer : Answer) : Engine × Outcome :=
  if e.gives s (.host t) then (e, .accepted)
  else if !s.limits.hosts.allows t then (e, .refused)
  else match answer with
    | .no | .once => (e, .asked)
    | .session => (e.set session { s with granted := t.host :: s.granted }, .asked)
    | .always => ({ e with granted := (s.project, t.host) :: e.granted }, .asked)

/-- An event about a session that does not exist is refused. -/
def Engine.at (e : Engine) (session : Nat) (act : Session → Engine × Outcome) : Engine × Outcome :=
  match e.sessions[session]? with
  | some s => act s
  | none => (e, .refused)

def Engine.step (e : Engine) : Event → Engine × Outcome
  | .change i c => e.at i fun s => e.change i s c
  | .retry i c => e.at i fun s => e.change i s (s.limits.repeated c)
  | .switchAgent i agent => e.at i fun s => (e.set i { s with agent }, .accepted)
  | .fork i => e.at i fun s => ({ e with sessions := e.sessions ++ [Session.load e.config { s with granted := [] }] }, .accepted)
  | .restart => ({ e with sessions := e.sessions.map (Session.load e.config), unspent := [] }, .accepted)
  | .connect i target answer => e.at i fun s => e.connect i s target answer
  | .revoke i host => e.at i fun s =>
    ({ e.set i { s with granted := s.granted.filter (· != host) } with granted := e.granted.filter (· != (s.project, host)) }, .accepted)
  | .permit i tool => e.at i fun s =>
    if s.policy.allows tool && s.agent.allows tool
    then ({ e with issued := e.issued + 1, unspent := ⟨e.issued, i, tool⟩ :: e.unspent }, .accepted)
    else (e, .refused)
  | .spend id =>
    ({ e with unspent := e.unspent.filter (·.id != id) },
      if e.unspent.any fun w => w.id == id && e.may w.session (.tool w.tool) then .accepted else .refused)

def Engine.run (e : Engine) : List Event → Engine
  | [] => e
  | event :: rest => (e.step event).1.run rest

end Policy
