import Lean.Elab.Open
import LunDouble.Serve
import LunDouble.Audit

/-! `#lun_check` checks the declarations in a file, then serves them until its input ends. -/

namespace LunDouble
open Lean Meta Elab Term
open Control.Monad.Effect Control.Reactive

structure FunctionSpec where
  (name module function signature : String)
  outputType : Option String
  producer : Bool
  deriving FromJson

structure GraphSpec where
  (name program : String)
  inputTypes : Std.TreeMap String String
  deriving FromJson

structure Spec where
  «open» : List String
  functions : List FunctionSpec
  graphs : List GraphSpec
  deriving FromJson

structure Diagnostic where
  (scope name severity message : String)
  (line column : Nat)
  deriving ToJson

structure Report where
  diagnostics : Array Diagnostic := #[]
  arities : Std.TreeMap String Nat := {}
  entries : Array (String × Name) := #[]

abbrev CheckM := StateRefT Report TermElabM

def toName (text : String) : Name := (text.splitOn ".").foldl .str .anonymous

def parse (text : String) : CoreM Syntax := do
  match Parser.runParserCategory (← getEnv) `term text "text" with
  | .ok stx => pure stx
  | .error reason => throwError "expected exactly one Lean term: {reason}"

/-- Finish elaborating a term, which must leave nothing open. -/
def complete (e : Expr) : TermElabM Expr := do
  synthesizeSyntheticMVarsNoPostponing
  let e ← instantiateMVars e
  if ← MonadLog.hasErrors then throwAbortTerm
  if e.hasMVar then throwError "not fully determined:{indentExpr e}"
  return e

def parseType (text : String) : TermElabM Expr := do complete (← elabType (← parse text))

def define (name : Name) (type value : Expr) : MetaM Unit :=
  addAndCompile (.defnDecl { name, type, value, levelParams := [], hints := .opaque, safety := .safe })

def expose (entry : String) (call : Expr) : CheckM Unit := do
  let name := Name.str `LunDriver s!"entry{(← get).entries.size}"
  define name (mkConst ``Call) call
  modify fun report => { report with entries := report.entries.push (entry, name) }

def withOpen (namespaces : List Name) (action : CheckM Unit) : CheckM Unit := do
  match namespaces with
  | [] => action
  | ns :: rest =>
    let openDecls ← (elabOpenDecl (← `(Parser.Command.openDecl| $(mkIdent ns):ident)) : TermElabM _)
    withTheReader Core.Context ({ · with openDecls }) (withOpen rest action)

/-- Run one declaration's check, and report its messages with positions in `text`. -/
def attempt (scope name text : String) (namespaces : List Name) (check : CheckM Unit) : CheckM Unit := do
  pushScope
  withTheReader Core.Context ({ · with fileMap := text.toFileMap, ref := .missing }) do
    tryCatchRuntimeEx (withCurrHeartbeats (withOpen namespaces check)) fun e => (logException e : TermElabM _)
  popScope
  modifyThe Term.State fun _ => {}
  let messages ← Core.getMessageLog
  Core.setMessageLog {} -- or one declaration's errors would count against the next
  for m in messages.toList do
    if m.severity == .information then continue
    let severity := if m.severity == .error then "error" else "warning"
    let diagnostic := Diagnostic.mk scope name severity (← m.data.toString) m.pos.line m.pos.column
    modify fun report => { report with diagnostics := report.diagnostics.push diagnostic }

/-- The argument types, row and result type of a signature. -/
partial def split (signature : Expr) : MetaM (List Expr × Expr × Expr) := do
  match ← whnf signature with
  | .forallE _ argument rest _ =>
    if rest.hasLooseBVars then throwError "a signature may not be dependent"
    let (arguments, row, result) ← split rest
    return (argument :: arguments, row, result)
  | e =>
    let_expr Eff row result := e | throwError "a signature must end in Eff row β, not in{indentExpr signature}"
    return ([], row, result)

partial def handlersFor (row : Expr) : MetaM Expr := do
  let_expr List.cons _ effect rest := (← whnf row) | return mkConst ``Handlers.nil
  match_expr (← whnf effect).eta with
  | Trace.Trace => mkAppM ``Handlers.trace #[← handlersFor rest]
  | Error.Error ε => mkAppOptM ``Handlers.error #[ε, none, none, ← handlersFor rest]
  | _ => throwError "the effect {effect} is not allowed"

/-- A function as its callers see it. `finish` serves what remains once it has its arguments. -/
structure Shape where
  arguments : List Expr
  (output finish : Expr)

def shapeOf (signature : Expr) (producer : Bool) : MetaM Shape := do
  let (arguments, row, result) ← split signature
  let handlers ← handlersFor row
  unless producer do return ⟨arguments, result, ← mkAppOptM ``Call.result #[result, none, none, handlers]⟩
  let (value, state) := (← mkFreshExprMVar (mkSort 1), ← mkFreshExprMVar (mkSort 1))
  let (option, pair) := (mkApp (mkConst ``Option [0]), mkApp2 (mkConst ``Prod [0, 0]))
  let step := pair (mkApp (mkConst ``List [0]) value) (pair state (option Nat.mkType))
  if let continuation :: clock :: arguments := arguments.reverse then
    if ← isDefEq clock Nat.mkType <&&> isDefEq continuation (option state) <&&> isDefEq result step then
      let (value, state) := (← instantiateMVars value, ← instantiateMVars state)
      return ⟨arguments.reverse, value, ← mkAppOptM ``Call.step #[value, state, none, none, none, none, none, handlers]⟩
  throwError "a producer's signature must end in Nat → Option S → Eff row (List B × S × Option Nat)"

def isUnit (type : Expr) : MetaM Bool := isDefEq type (mkConst ``Unit)

/-- Define what a function's public name means in a graph program. -/
def defineOperator (name : String) (inputs : List Expr) (output : Expr) : MetaM Unit :=
  withLocalDeclsDND (inputs.toArray.map fun type => (`node, mkApp (mkConst ``Observable) type)) fun nodes => do
    let ids ← mkListLit Nat.mkType (← nodes.toList.mapM (mkAppM ``Observable.id #[·]))
    let operator ← mkLambdaFVars nodes (mkApp3 (mkConst ``application) output (toExpr name) ids)
    define (`LunDriver.Scope ++ toName name) (← inferType operator) operator

/-- lun compiles each function alone, so it sees only what its own module imports. -/
def checkImports (spec : FunctionSpec) (namespaces : List Name) : CoreM Unit := do
  let env ← getEnv
  let visible := projectImports env (toName spec.module)
  let all := env.header.imports.foldl (fun seen i => projectImports env i.module seen) #[]
  for ns in namespaces do
    if declaresIn env all ns && !declaresIn env visible ns then
      throwError "unknown namespace {ns}: module {spec.module} does not import it"
  unless (moduleOf? env (toName spec.function)).any fun module => isLibrary module || visible.contains module do
    throwError "unknown declaration {spec.function} in module {spec.module}"
  refuseInitializers visible

def checkFunction (spec : FunctionSpec) (namespaces : List Name) : CheckM Unit := do
  checkImports spec namespaces
  let signature ← parseType spec.signature
  let shape ← shapeOf signature spec.producer
  -- elabTerm fills in implicit arguments, and inserts no coercion.
  let value ← withoutErrToSorry (elabTerm (mkCIdent (toName spec.function)) signature)
  let type ← inferType value
  unless ← isDefEq type signature do
    throwError "{spec.function} has type{indentExpr type}\nbut its signature is{indentExpr signature}"
  let value ← complete value
  if let some pin := spec.outputType then
    unless ← isDefEq (← parseType pin) shape.output do throwError "outputType is {pin}, but the output is {shape.output}"
  let entry : Expr ← shape.arguments.foldrM (init := shape.finish) fun type rest => do
    if ← isUnit type then mkAppOptM ``Call.unit #[none, rest] else mkAppOptM ``Call.argument #[type, none, none, rest]
  audit (mkApp entry value)
  expose s!"function {spec.name}" (mkApp entry value)
  let inputs ← shape.arguments.filterM fun type => not <$> isUnit type
  defineOperator spec.name inputs shape.output
  modify fun report => { report with arities := report.arities.insert spec.name inputs.length }

def isPrimitive (name : Name) : Bool :=
  if (`Control.Reactive).isPrefixOf name then ![``G, ``Observable, ``instMonadG].contains name
  else name.getRoot == `LunDouble && name != ``Scope.input

def checkInputType (program : Expr) (name type : String) : TermElabM Expr := do
  let some use := (← zetaReduce program).find? fun e => e.isAppOfArity ``Scope.input 2 && e.appFn!.appArg! == toExpr name
    | throwError "inputTypes lists {name}, which is not an input of the graph"
  let pinned ← parseType type
  unless ← pure !use.hasLooseBVars <&&> isDefEq pinned use.appArg! do
    throwError "inputTypes gives {name} the type {type}, but the program gives it {use.appArg!}"
  let validate ← mkAppOptM ``Call.validate #[pinned, none]
  audit validate
  return validate

def checkGraph (spec : GraphSpec) : CheckM Unit := do
  let expected := mkApp (mkConst ``G) (← mkFreshExprMVar (mkSort 1))
  let program ← complete (← elabTermEnsuringType (← parse spec.program) expected)
  audit program isPrimitive
  for (name, type) in spec.inputTypes do
    expose s!"input {spec.name} {name}" (← checkInputType program name type)
  expose s!"graph {spec.name}" (mkApp2 (mkConst ``Call.nodes) (← instantiateMVars expected).appArg! program)

def checkAll (spec : Spec) : CheckM Unit := do
  let namespaces := spec.open.map toName
  for function in spec.functions do
    attempt "function" function.name function.signature (`Control.Monad.Effect :: namespaces) (checkFunction function namespaces)
  if (← get).diagnostics.any (·.severity == "error") then return
  modifyEnv (·.registerNamespace `LunDriver.Scope)
  for graph in spec.graphs do
    attempt "graph" graph.name graph.program ([`Control.Reactive, `LunDouble.Scope, `LunDriver.Scope] ++ namespaces) (checkGraph graph)

def defineWorker (report : Report) : MetaM Unit := do
  let summary := Json.mkObj [("diagnostics", toJson report.diagnostics), ("arities", toJson report.arities)]
  let entries ← report.entries.toList.mapM fun (entry, name) => mkAppM ``Prod.mk #[toExpr entry, mkConst name]
  let entries ← mkListLit (← mkAppM ``Prod #[mkConst ``String, mkConst ``Call]) entries
  let worker := mkApp2 (mkConst ``serve) (toExpr summary.compress) entries
  define `LunDriver.worker (← inferType worker) worker

elab "#lun_check " path:str : command => Command.liftTermElabM do
  let spec : Spec ← IO.ofExcept (Json.parse (← IO.FS.readFile path.getString) >>= fromJson?)
  let ((), report) ← withDeclName `LunDriver.check ((checkAll spec).run {})
  defineWorker report
  -- `lean --run` would need the name `main`, which the project may have taken.
  let worker ← unsafe evalConst (IO Unit) `LunDriver.worker
  worker

end LunDouble
