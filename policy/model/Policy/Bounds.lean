/-! What a session's functions may do when lun runs them, as `lunclient.Bounds` has it. -/

namespace Policy

/-- One request through a connection. -/
structure Request where
  operation : String
  resource : List String
  sent : Nat
  received : Nat

structure Scope where
  operation : String
  root : List String
  descendants : Bool

def Scope.allows (s : Scope) (r : Request) : Bool :=
  s.operation == r.operation && if s.descendants then s.root.isPrefixOf r.resource else s.root == r.resource

def Scope.within (s outer : Scope) : Bool :=
  s.operation == outer.operation && if outer.descendants then outer.root.isPrefixOf s.root else !s.descendants && s.root == outer.root

theorem Scope.allows_of_within {s outer : Scope} {r : Request} : s.within outer → s.allows r → outer.allows r := by
  grind [allows, within, List.isPrefixOf_iff_prefix, List.IsPrefix.trans]

structure Capability where
  maxRequestBytes : Nat
  maxResponseBytes : Nat
  scopes : List Scope

def Capability.allows (c : Capability) (r : Request) : Bool :=
  r.sent ≤ c.maxRequestBytes && r.received ≤ c.maxResponseBytes && c.scopes.any (·.allows r)

def Capability.within (c outer : Capability) : Bool :=
  c.maxRequestBytes ≤ outer.maxRequestBytes && c.maxResponseBytes ≤ outer.maxResponseBytes &&
  c.scopes.all fun s => outer.scopes.any s.within

theorem Capability.allows_of_within {c outer : Capability} {r : Request} : c.within outer → c.allows r → outer.allows r := by
  simp only [allows, within, Bool.and_eq_true, decide_eq_true_eq, List.any_eq_true, List.all_eq_true]
  grind [Scope.allows_of_within]

/-- A function's use of one connection. -/
structure Connector where
  function : String
  provider : String
  connection : String
  account : String
  bucket : String
  deriving DecidableEq

/-- A request must fit all four capabilities. -/
structure Grant where
  connector : Connector
  organization : Capability
  connectionPermissions : Capability
  cell : Capability
  warrantPermissions : Option Capability

def Grant.warrant (g : Grant) : Capability := g.warrantPermissions.getD g.cell

def Grant.allows (g : Grant) (c : Connector) (r : Request) : Bool :=
  g.connector == c && g.organization.allows r && g.connectionPermissions.allows r && g.cell.allows r && g.warrant.allows r

def Grant.within (g outer : Grant) : Bool :=
  g.connector == outer.connector && g.organization.within outer.organization &&
  g.connectionPermissions.within outer.connectionPermissions && g.cell.within outer.cell && g.warrant.within outer.warrant

theorem Grant.allows_of_within {g outer : Grant} {c : Connector} {r : Request} : g.within outer → g.allows c r → outer.allows c r := by
  simp only [allows, within, Bool.and_eq_true, beq_iff_eq]
  grind [Capability.allows_of_within]

/-- On whose behalf a function runs. -/
structure Binding where
  org : String
  user : String
  graph : String
  schema : String
  deriving DecidableEq

structure Bounds where
  binding : Binding
  effects : List String
  domains : List String
  functions : List String
  graphs : List String
  grants : List Grant

/-- Something that bounds allow, or do not. -/
inductive Use
  | actAs (binding : Binding)
  | effect (name : String)
  | domain (name : String)
  | function (name : String)
  | graph (name : String)
  | request (connector : Connector) (request : Request)

def Bounds.allows (b : Bounds) : Use → Bool
  | .actAs binding => b.binding == binding
  | .effect name => b.effects.contains name
  | .domain name => b.domains.contains name
  | .function name => b.functions.contains name
  | .graph name => b.graphs.contains name
  | .request c r => b.grants.any (·.allows c r)

def Bounds.within (b outer : Bounds) : Bool :=
  b.binding == outer.binding && b.effects.all outer.effects.contains && b.domains.all outer.domains.contains &&
  b.functions.all outer.functions.contains && b.graphs.all outer.graphs.contains &&
  b.grants.all fun g => outer.grants.any g.within

theorem Bounds.allows_of_within {b outer : Bounds} {use : Use} : b.within outer → b.allows use → outer.allows use := by
  cases use <;> simp only [allows, within, Bool.and_eq_true, beq_iff_eq, List.any_eq_true, List.all_eq_true] <;>
    grind [Grant.allows_of_within]

end Policy
