/-
Has the kernel check compiled modules again. It runs none of their code.

The arguments are the search path's further directories. Each line of input
names a file whose constants come in order of use. The output is the line
"ready", and then a line of JSON for each file.

Lean's own `Environment.replay` is not used: it fails on nested inductive types
in older versions, and is deprecated in newer ones.
-/
import Lean.Environment
import Lean.Util.FoldConsts
import Lean.Data.Json.Printer
open Lean

def kernelAdd (env : Kernel.Environment) (decl : Declaration) : Except Kernel.Exception Kernel.Environment := by
  first -- the limits that it takes, all off here, differ among versions
  | exact env.addDeclCore 0 0 decl none
  | exact env.addDeclCore 0 decl none

def add (env : Kernel.Environment) (decl : Declaration) : Except String Kernel.Environment :=
  (kernelAdd env decl).mapError fun
    | .unknownConstant _ name => s!"it uses {name}, which is unsafe or not declared before it"
    | .alreadyDeclared _ name => s!"{name} is already declared by an import"
    | .other message => message
    | _ => "it is not well typed"

abbrev Constants := Std.HashMap Name ConstantInfo

def familyOf (own : Constants) (t : InductiveVal) : Option Declaration := do
  let types ← t.all.mapM fun name => do
    let .inductInfo member ← own[name]? | none
    let ctors ← member.ctors.mapM fun name => do return { name, type := (← own[name]?).type : Constructor }
    return { name, type := member.type, ctors : InductiveType }
  -- If one were missing, an importer could give its name another meaning.
  let nested := (List.range t.numNested).map fun i => (t.all.headD .anonymous).str s!"rec_{i + 1}"
  guard <| (t.all.map (·.str "rec") ++ nested).all own.contains
  return .inductDecl t.levelParams t.numParams types false

/-- Whether a file has what the kernel derived from an inductive declaration. -/
def agrees : ConstantInfo → Option ConstantInfo → Bool
  | .inductInfo a, some (.inductInfo b) =>
    a.toConstantVal == b.toConstantVal && a.all == b.all && a.ctors == b.ctors && a.isRec == b.isRec && a.isReflexive == b.isReflexive &&
      a.numParams == b.numParams && a.numIndices == b.numIndices && a.numNested == b.numNested
  | .ctorInfo a, some (.ctorInfo b) => a == b
  | .recInfo a, some (.recInfo b) => a == b
  | _, _ => false

def check (own : Constants) (imported env : Kernel.Environment) (c : ConstantInfo) : Except String Kernel.Environment := do
  if let some old := imported.find? c.name then
    -- Modules may repeat a theorem. The second proof must hold too.
    let (.thmInfo new, .thmInfo old) := (c, old) | throw s!"{c.name} is already declared by an import"
    unless new.toConstantVal == old.toConstantVal do throw s!"{c.name} is already declared by an import"
    return ← (fun _ => env) <$> add env (.thmDecl { new with name := c.name.num 0 })
  let derived (env : Kernel.Environment) :=
    if agrees c (env.find? c.name) then pure env else throw "it is not what the kernel derives from its inductive type"
  match c with
  | .axiomInfo v => add env (.axiomDecl v)
  | .defnInfo v => add env (.defnDecl v)
  | .thmInfo v => add env (.thmDecl v)
  | .opaqueInfo v => add env (.opaqueDecl v)
  | .quotInfo _ => throw "only Lean's prelude declares quotients"
  | .ctorInfo _ | .recInfo _ => derived env
  | .inductInfo v =>
    if (env.find? c.name).isSome then return ← derived env
    let some family := familyOf own v | throw "a part of its declaration is missing"
    derived (← add env family)

/-- Whether what has this type is a proposition, a set or relation, or a structure that holds one. -/
def isPredicate (env : Kernel.Environment) : (fuel : Nat) → Expr → Bool
  | 0, _ => false
  | fuel + 1, type =>
    let result := type.getForallBody.consumeMData
    match result.getAppFn with
    | .sort u => u.isAlwaysZero
    | .lam .. => isPredicate env fuel result.headBeta
    | .const name us =>
      match env.find? name with
      | some (.defnInfo d) => isPredicate env fuel ((d.value.instantiateLevelParams d.levelParams us).beta result.getAppArgs)
      | some (.inductInfo t) =>
        !t.isRec && !t.type.getForallBody.isProp && t.ctors.any fun ctor => Id.run do
          let some ctor := env.find? ctor | return false
          let mut rest := ctor.type
          for arg in result.getAppArgs.extract 0 t.numParams do
            if let .forallE _ _ body _ := rest then rest := body.instantiate1 arg
          while rest.isForall do
            if isPredicate env (fuel / 2) rest.bindingDomain! then return true
            rest := rest.bindingBody!
          return false
      | _ => false
    | _ => false

/-- Whether a definition is a proof, which it is if the kernel takes it as a theorem. -/
def isProof (env : Kernel.Environment) (c : ConstantInfo) : Bool :=
  (c matches .defnInfo _ | .opaqueInfo _) && (Id.run do
    let mut name := c.name.num 0
    while (env.find? name).isSome do name := name.num 0
    return (add env (.thmDecl { c.toConstantVal with name, value := .const c.name (c.levelParams.map .param) })).toBool)

/-- Whether a module may have axioms of its own. Lake does. Those of `Init`, `Std` and `Lean` are the
three, `sorryAx` and `nativeAxioms`, so they need no walk. -/
def isDependency (module : Name) : Bool := ![`Init, `Std, `Lean, `LodeChecked].contains module.getRoot

/-- The module of a constant, if that is a dependency's. -/
def dependencyOf (env : Environment) (modules : Array Name) (name : Name) : Option Name := do
  let module ← modules[(← env.getModuleIdxFor? name).toNat]?
  guard (isDependency module)
  return module

def nativeAxioms : List Name := [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler, `Lean.reduceBool, `Lean.reduceNat]

/-- The axioms and open theorems below a constant of a dependency. -/
partial def premises (env : Environment) (modules : Array Name) (name : Name) : StateM (Std.HashMap Name (List Name)) (List Name) := do
  if let some known := (← get)[name]? then return known
  if (dependencyOf env modules name).isNone then return nativeAxioms.filter (· == name)
  let some c := env.toKernelEnv.find? name | return []
  modify (·.insert name []) -- a type and its constructors use each other
  let used := c.getUsedConstantsAsSet
  let mut found := [name]
  unless c matches .axiomInfo _ || used.contains ``sorryAx do
    found := []
    for next in used do
      for premise in ← premises env modules next do
        found := found.insert premise
  modify (·.insert name found)
  return found

def replay (constants : Array ConstantInfo) (imported : Environment) : IO Json := do
  let own : Constants := constants.foldl (fun all c => all.insert c.name c) {}
  let modules := imported.header.moduleNames
  let hasDependencies := modules.any isDependency
  let mut env := imported.toKernelEnv
  let mut results := #[]
  let mut origins : Std.HashMap Name Name := {}
  let mut known := {}
  for c in constants do
    let mut rejected := ""
    match check own imported.toKernelEnv env c with
    | .ok next => env := next
    | .error why =>
      rejected := why
      -- What uses it is then not blamed as well.
      env := (add env (.axiomDecl { c.toConstantVal with isUnsafe := false })).toOption.getD env
    let mut trusts : List Name := []
    if hasDependencies then
      for name in c.getUsedConstantsAsSet do
        if let some module := dependencyOf imported modules name then
          let (found, more) := (premises imported modules name).run known
          (trusts, known) := (found.foldl (·.insert ·) trusts, more)
          if !c matches .thmInfo _ || (c.type.find? (·.isConstOf name)).isSome then
            unless imported.toKernelEnv.find? name matches some (.thmInfo _) do
              origins := origins.insert name module
    let predicate := rejected.isEmpty && !(c matches .thmInfo _ | .ctorInfo _ | .recInfo _) && isPredicate env 32 c.type
    results := results.push <| Json.mkObj
      [("rejected", .str rejected), ("predicate", .bool predicate), ("proof", .bool (isProof env c)),
        ("trusts", .arr (trusts.toArray.map (.str ·.toString)))]
  return Json.mkObj [("constants", .arr results), ("origins", Json.mkObj (origins.toList.map fun (name, module) => (name.toString, .str module.toString)))]

def say (line : String) : IO Unit := do
  IO.println line
  (← IO.getStdout).flush

unsafe def main (directories : List String) : IO Unit := do
  searchPathRef.modify (· ++ directories.map (⟨·⟩))
  say "ready"
  repeat
    let line ← (← IO.getStdin).getLine
    if line.isEmpty then break
    try
      let (data, _) ← readModuleData (line.replace "\n" "")
      let env ← importModules data.imports {}
      try say (← replay data.constants env).compress finally env.freeRegions
    catch e => say (Json.mkObj [("error", .str (toString e))]).compress
