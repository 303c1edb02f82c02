import Lean.Elab.Command
import Lean.Compiler.ImplementedByAttr

/-! The rules about what a project's code may contain. -/

namespace LunDouble
open Lean

def isLibrary (module : Name) : Bool := [`Init, `Std, `Lean, `Linen, `LunDouble].contains module.getRoot

def moduleOf? (env : Environment) (name : Name) : Option Name :=
  env.getModuleIdxFor? name >>= (env.header.moduleNames[·.toNat]?)

/-- The project's modules among `module` and all that it imports. -/
partial def projectImports (env : Environment) (module : Name) (seen : Array Name := #[]) : Array Name :=
  match env.getModuleIdx? module with
  | none => seen
  | some index =>
    if isLibrary module || seen.contains module then seen
    else env.header.moduleData[index.toNat]!.imports.foldl (fun seen i => projectImports env i.module seen) (seen.push module)

/-- Whether one of `modules` declares something in the namespace. -/
def declaresIn (env : Environment) (modules : Array Name) (ns : Name) : Bool :=
  modules.any fun module => (env.getModuleIdx? module).any fun index =>
    env.header.moduleData[index.toNat]!.constNames.any ns.isPrefixOf

def refuseInitializers (modules : Array Name) : CoreM Unit := do
  let env ← getEnv
  for module in modules do
    let some index := env.getModuleIdx? module | continue
    for attr in [regularInitAttr, builtinInitAttr] do
      if env.header.moduleData[index.toNat]!.constNames.any (attr.getParam? env · |>.isSome) then
        throwError "module {module} uses initialize, which is not allowed"

/-- Why a project's declaration may not be served, if it may not. -/
def objection (env : Environment) (info : ConstantInfo) : Option String :=
  let name := info.name
  if info.getUsedConstantsAsSet.contains ``sorryAx then "uses sorry"
  else if info matches .axiomInfo _ then "is an axiom"
  else if info.isUnsafe && (Compiler.isUnsafeRecName? name).isNone then "is unsafe"
  else if (Compiler.getImplementedBy? env name).isSome then "uses implemented_by"
  else if isExtern env name then "is extern"
  else if info.type.getUsedConstants.any [``IO, ``EIO, ``BaseIO].contains then "has a type that mentions IO"
  else none

/-- Check the project's code that `e` reaches. It may not use a `forbidden` constant of a library. -/
def audit (e : Expr) (forbidden : Name → Bool := fun _ => false) : CoreM Unit := do
  let env ← getEnv
  let mut pending := e.getUsedConstants.toList
  let mut seen : NameSet := {}
  repeat
    let name :: rest := pending | break
    pending := rest
    if seen.contains name then continue
    seen := seen.insert name
    if name == ``sorryAx then throwError "sorry is not allowed"
    if forbidden name then throwError "{name} is not allowed: use only input and the declared functions"
    if (moduleOf? env name).any isLibrary || (`LunDriver.Scope).isPrefixOf name then continue
    let some info := env.find? name | continue
    if let some reason := objection env info then throwError "{name} {reason}, which is not allowed"
    -- The body of a partial definition is kept under a second name.
    pending := Compiler.mkUnsafeRecName name :: info.getUsedConstantsAsSet.toList ++ pending

end LunDouble
