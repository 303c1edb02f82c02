/-
Audits compiled modules without running any of their code.
Arguments: their search path, then their .olean files. Output: one line of JSON for each file.
-/
import Lean.Replay
import Lean.Data.Json
open Lean

/-- The axioms of Lean's own that prove anything. -/
def shortcuts : List Name := [``sorryAx, `Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler]

/-- The declaration that the user wrote, for one that Lean derived from it. -/
def owner (name : Name) : Name :=
  let parts := ((privateToUserName? name).getD name).eraseMacroScopes.components
  match parts.takeWhile (!·.isInternalDetail) with
  | [] => name
  | parts => parts.foldl (· ++ ·) .anonymous

/-- The distinct uses of shortcuts in a term. -/
partial def uses (e : Expr) : Array Name :=
  if (e.find? (used · |>.isSome)).isNone then #[] else ((visit e).run ({}, #[])).2.2
where
  used (e : Expr) : Option Name := e.getAppFn.constName?.filter shortcuts.contains
  visit (e : Expr) : StateM (Std.HashSet Expr × Array Name) Unit := do
    if (← get).1.contains e then return
    modify fun (seen, found) => (seen.insert e, found ++ (used e).toArray)
    if (used e).isSome then return
    match e with
    | .app a b | .lam _ a b _ | .forallE _ a b _ => visit a; visit b
    | .letE _ a b c _ => visit a; visit b; visit c
    | .mdata _ a | .proj _ _ a => visit a
    | _ => pure ()

def gaps (constants : Array ConstantInfo) : Array Json := Id.run do
  let statements : NameMap UInt64 := constants.foldl (init := {}) fun all c =>
    all.insert ((privateToUserName? c.name).getD c.name) c.type.hash
  let mut gaps := #[]
  for c in constants do
    let mut found := uses c.type ++ ((c.value? (allowOpaque := true)).map uses).getD #[]
    if c matches .axiomInfo _ then
      found := found.push (if c.name.components.contains `_native then `native else `axiom)
    for use in found do
      let kind := if use == ``sorryAx then "sorry" else if use == `axiom then "axiom" else "native"
      let statement := if kind == "axiom" then c.type.hash else (statements.find? (owner c.name)).getD 0
      gaps := gaps.push <| Json.mkObj
        [("kind", kind), ("name", toString (owner c.name)), ("statement", toString statement)]
  return gaps

unsafe def audit (olean : System.FilePath) : IO Json := do
  let extra ← #["server", "private"].map olean.addExtension |>.filterM (·.pathExists)
  let some (data, _) := (← readModuleDataParts (#[olean] ++ extra)).back? | throw (.userError "no data")
  -- An option or a metaprogram can add a declaration that the kernel never saw.
  let rejected ← withImportModules data.imports {} fun env => do
    try
      discard <| env.replay (data.constants.foldl (fun all c => all.insert c.name c) {})
      pure ""
    catch e => pure (toString e)
  return Json.mkObj [("gaps", .arr (gaps data.constants)), ("rejected", rejected)]

unsafe def main (args : List String) : IO Unit := do
  searchPathRef.set (System.SearchPath.parse args.head! ++ (← searchPathRef.get))
  for olean in args.tail do
    IO.println (← audit olean).compress
