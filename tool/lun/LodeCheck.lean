import Lean.Elab.Command
import Lean.Meta.Eval
import Lean.Compiler.ImplementedByAttr

/-! `#lode_check` tests the declarations of a lun.json against the modules imported beside this one.
Of linen it assumes only the names of `Eff` and the effects. Graphs are typed with handles of its own. -/

namespace LodeCheck
open Lean Meta Elab Term

structure Node where
  name : String
  args : Option (List Nat)
  deriving ToJson

structure Scope.Observable (α : Type) where
  private mk ::
  private id : Nat
open Scope (Observable)

def Wiring := StateM (Array Node)
instance monad : Monad Wiring := inferInstanceAs (Monad (StateM _))

def add (β : Type) (name : String) (args : Option (List Nat)) : Wiring (Observable β) :=
  fun nodes => (⟨nodes.size⟩, nodes.push ⟨name, args⟩)
def Scope.input (name : String) (α : Type) : Wiring (Observable α) := add α name none
def idOf {α} (node : Observable α) : Nat := node.id
def nodesOf {α} (program : Wiring α) : Json := toJson (program #[]).2

structure Function where
  (name module function signature : String)
  outputType : Option String
  producer : Option Bool
  deriving FromJson

structure Graph where
  (name program : String)
  inputTypes : Option (Std.TreeMap String String)
  deriving FromJson

structure Manifest where
  «open» : Option (List String)
  functions : List Function
  graphs : Option (List Graph)
  deriving FromJson

def emit (scope name : String) (fields : List (String × Json)) : IO Unit :=
  IO.println s!"\nlode-check {(Json.mkObj (("scope", toJson scope) :: ("name", toJson name) :: fields)).compress}"

def term (text : String) : CoreM Syntax := do
  ofExcept <| (Parser.runParserCategory (← getEnv) `term text "text").mapError ("not one Lean term: " ++ ·)

def settle (e : Expr) : TermElabM Expr := do
  synthesizeSyntheticMVarsNoPostponing
  if ← MonadLog.hasErrors then throwAbortTerm
  instantiateMVars e

def closed (e : Expr) : TermElabM Expr := do
  let e ← settle e
  if e.hasMVar then throwError "this is not fully determined:{indentExpr e}"
  return e

def type (text : String) : TermElabM Expr := do closed (← elabType (← term text))

def home (env : Environment) (name : Name) : Option Name := do env.header.moduleNames[(← env.getModuleIdxFor? name).toNat]?
def trusted (module : Name) : Bool := module.getRoot ∈ [`Init, `Std, `Lean, `Linen, `LodeCheck]

/-- The project's modules that `module` brings in, each with its declarations. -/
partial def closure (env : Environment) (module : Name) (found : NameMap (Array Name) := {}) : NameMap (Array Name) := Id.run do
  if trusted module || found.contains module then return found
  let some data := env.getModuleIdx? module >>= (env.header.moduleData[·.toNat]?) | return found
  return data.imports.foldl (fun found i => closure env i.module found) (found.insert module data.constNames)

/-- Refuses what lun refuses in the project's code that `name` reaches. -/
partial def audit (name : Name) : StateRefT NameSet CoreM Unit := do
  let env ← getEnv
  if name == ``sorryAx then throwError "lun refuses sorry"
  if name ∈ [``add, ``idOf, ``nodesOf] then throwError "a graph may use only input and the declared functions"
  if (← get).contains name || (home env name).any trusted || name.getRoot == `LodeCheck then return
  modify (·.insert name)
  let some info := env.find? name | return
  let uses := info.getUsedConstantsAsSet
  for (broken, what) in [
      (uses.contains ``sorryAx, "uses sorry"), (info matches .axiomInfo _, "is an axiom"),
      (info.isUnsafe && (Compiler.isUnsafeRecName? name).isNone, "is unsafe"), (isExtern env name, "is extern"),
      ((Compiler.getImplementedBy? env name).isSome, "uses implemented_by"),
      (info.type.getUsedConstants.any (· ∈ [``IO, ``EIO, ``BaseIO]), "has IO in its type")] do
    if broken then throwError "{name} {what}, which lun refuses"
  for used in uses.insert (Compiler.mkUnsafeRecName name) do audit used

def auditTerm (e : Expr) : CoreM Unit := (e.getUsedConstants.forM audit).run' {}

def need (cls : Name) (α : Expr) : TermElabM Unit := do
  let some inst ← synthInstance? (← mkAppM cls #[α]) | logError m!"{α} needs an instance of {cls}"
  auditTerm inst

def effects := `Control.Monad.Effect

partial def unfoldTo (wanted : Expr → Bool) (e : Expr) : MetaM Expr := do
  let e := (← whnfCore e).eta
  if wanted e then return e
  let some e ← unfoldDefinition? e | return e
  unfoldTo wanted e

/-- The arguments, row and result of a signature. -/
partial def parts (signature : Expr) : MetaM (Array Expr × Expr × Expr) := do
  let isEff := (·.isAppOfArity (effects ++ `Eff) 2)
  let e ← unfoldTo isEff signature
  if isEff e then return (#[], e.appFn!.appArg!, e.appArg!)
  let some (argument, rest) := e.arrow? | throwError "a signature must be non-dependent and end in Eff row β, not in {e}"
  let (arguments, ending) ← parts rest
  return (#[argument] ++ arguments, ending)

partial def rowNames (row : Expr) : TermElabM (List String) := do
  let_expr List.cons _ effect rest := ← whnf row | return []
  let named (e : Expr) := ["Trace", "Error", "HTTP", "FileSystem", "Connector", "PostgreSQL", "SecretStore", "ObjectStore"].find?
    fun name => e.isAppOf ((effects.str name).str name)
  let effect ← unfoldTo (named · |>.isSome) effect
  let some name := named effect | throwError "lun does not run the effect {effect}"
  if name == "Error" then need ``ToString effect.appArg!
  auditTerm effect
  return name :: (← rowNames rest)

/-- What a producer emits, and its continuation. -/
def producerTypes (arguments : Array Expr) (result : Expr) : MetaM (Expr × Expr) := do
  let [emitted, state] ← [(), ()].mapM fun _ => mkFreshExprMVar (mkSort 1) | failure
  let option (α) := mkAppM ``Option #[α]
  let step ← mkAppM ``Prod #[← mkAppM ``List #[emitted], ← mkAppM ``Prod #[state, ← option Nat.mkType]]
  unless ← pure (decide (arguments.size ≥ 2)) <&&> isDefEq arguments.pop.back! Nat.mkType <&&>
      isDefEq arguments.back! (← option state) <&&> isDefEq result step do
    throwError "a producer's signature ends in Nat → Option S → Eff row (List B × S × Option Nat)"
  return (← instantiateMVars emitted, ← instantiateMVars state)

def operatorName (name : String) : Name := `LodeCheck.Scope ++ name.toName

/-- Gives a public name its meaning in graphs, for any choice of the types in `variables`. -/
def declare (name : String) (variables inputs : Array Expr) (output : Expr) : MetaM Unit := do
  withLocalDeclsDND (inputs.map fun α => (`x, mkApp (mkConst ``Observable) α)) fun xs => do
    let ids ← mkSome (← mkAppM ``List #[Nat.mkType]) (← mkListLit Nat.mkType (← xs.mapM (mkAppM ``idOf #[·])).toList)
    let value ← mkLambdaFVars (variables ++ xs) (mkApp3 (mkConst ``add) output (toExpr name) ids)
    addAndCompile <| .defnDecl { name := operatorName name, levelParams := [], type := ← inferType value, value, hints := .opaque, safety := .safe }

/-- A function whose signature is unusable takes whatever the program gives it, so the rest is still checked. -/
def declareLoosely (name : String) (program : Syntax) : MetaM Unit := do
  let use := program.find? fun s => s.isOfKind ``Parser.Term.app && s[0].getId == name.toName
  let types := Array.replicate ((use.map (·[1].getNumArgs)).getD 0 + 1) (`α, BinderInfo.implicit, fun _ => pure (mkSort 1))
  withLocalDecls types fun αs => declare name αs αs.pop αs.back!

/-- lun compiles each function with its own module alone. -/
def checkImports (f : Function) (opens : List String) (used : Array Name) : TermElabM Unit := do
  let env ← getEnv
  let visible := closure env f.module.toName
  let all := env.header.imports.foldl (fun found i => closure env i.module found) {}
  for ns in opens do
    let fills (modules : NameMap (Array Name)) := modules.any fun _ names => names.any ns.toName.isPrefixOf
    if fills all && !fills visible then logError m!"open lists {ns}, which {f.module} does not import: write full names instead"
  for name in used do
    if (home env name).any fun m => !trusted m && !visible.contains m then logError m!"{f.module} does not import {name}"
  for (module, names) in visible do
    if names.any (regularInitAttr.getParam? env · |>.isSome) then logError m!"{module} uses initialize, which lun refuses"

def checkFunction (f : Function) (opens : List String) : TermElabM Unit := do
  let signature ← type f.signature
  let (arguments, row, result) ← parts signature
  let step ← if f.producer == some true then some <$> producerTypes arguments result else pure none
  let inputs ← (if step.isSome then arguments.pop.pop else arguments).filterM (not <$> isDefEq · (mkConst ``Unit))
  let output := (step.map (·.1)).getD result
  declare f.name #[] inputs output
  let each (check : TermElabM Unit) := try check catch e => logException e
  each do
    let value ← withoutErrToSorry (elabTerm (mkCIdent f.function.toName) signature)
    unless ← isDefEq (← inferType value) signature do
      throwError "{f.function} has the type{indentExpr (← inferType value)}\nbut its signature says{indentExpr signature}"
    auditTerm (← closed value)
  each do if let some pin := f.outputType then
    unless ← isDefEq (← type pin) output do throwError "the output is pinned to {pin}, but it is {output}"
  each do emit "function" f.name [("effects", toJson (← rowNames row))]
  let kept := (step.map fun (emitted, state) => #[emitted, state]).getD #[]
  for α in inputs ++ kept do each (need ``FromJson α)
  for α in #[output] ++ kept.extract 1 do each (need ``ToJson α)
  checkImports f opens (signature.getUsedConstants.push f.function.toName)

def checkGraph (g : Graph) (functions : List Function) : TermElabM Unit := withoutModifyingEnv do
  let text ← term g.program
  let env ← getEnv
  let loose := functions.filter fun f => !env.contains (operatorName f.name)
  for f in loose do declareLoosely f.name text
  let result ← mkFreshExprMVar (mkSort 1)
  let program ← settle (← elabTermEnsuringType text (mkApp (mkConst ``Wiring) result))
  unless loose.isEmpty do
    for hole in ← getMVars program do discard (isDefEq (.mvar hole) (mkConst ``Unit))
  let program ← closed program
  auditTerm program
  let plain ← zetaReduce program
  for (name, pin) in g.inputTypes.getD {} do
    let some use := plain.find? fun e => e.isAppOfArity ``Scope.input 2 && e.appFn!.appArg! == toExpr name | continue
    unless ← pure use.hasLooseBVars <||> isDefEq (← type pin) use.appArg! do
      throwError "the input {name} is pinned to {pin}, but the program makes it {use.appArg!}"
  let nodes := mkApp2 (mkConst ``nodesOf) (← instantiateMVars result) program
  emit "graph" g.name [("nodes", ← unsafe evalExpr Json (mkConst ``Json) nodes)]

/-- Runs one check under its own `open`s, and reports its messages with positions in `text`. -/
def isolated (scope name text : String) (opens : List String) (check : TermElabM Unit) : Command.CommandElabM Unit :=
  withReader ({ · with fileMap := text.toFileMap, ref := .missing }) <| Command.withScope id do
    pushScope
    for ns in opens do Command.elabCommand (← `(open $(mkIdent ns.toName):ident))
    let unopened ← modifyGet fun s => (s.messages, { s with messages := {} })
    withLogging <| Command.liftTermElabM (withDeclName `LodeCheck.checked check)
    popScope
    let messages ← modifyGet fun s => (s.messages, { s with messages := {} })
    for m in (if scope == "graph" then messages else unopened ++ messages).toList do
      unless m.severity == .information do
        emit scope name [("severity", if m.severity == .error then "error" else "warning"), ("message", ← m.data.toString),
          ("line", m.pos.line), ("column", m.pos.column)]

elab "#lode_check " json:str : command => do
  let manifest : Manifest ← ofExcept (Json.parse json.getString >>= fromJson?)
  let opens := manifest.open.getD []
  for f in manifest.functions do
    if ((← getEnv).getModuleIdx? f.module.toName).isSome then
      isolated "function" f.name f.signature (effects.toString :: opens) (checkFunction f opens)
  for g in manifest.graphs.getD [] do
    isolated "graph" g.name g.program ("LodeCheck.Scope" :: opens) (checkGraph g manifest.functions)
  emit "done" "" []

end LodeCheck
