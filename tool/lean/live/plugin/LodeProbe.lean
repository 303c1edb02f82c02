/-
The requests for probes and for the count of messages, which run in a file's worker.
LodeLoader.lean loads them there, so the file need not import them.
-/
import Lean.Server.FileWorker.RequestHandling

-- The first probe with a toolchain waits for this file to compile, and these make that quicker.
set_option Elab.async false
set_option compiler.extract_closed false

open Lean Elab Server RequestM

namespace Lode

structure ProofState where
  context : ContextInfo
  goals : List MVarId
  /-- The universes that the proof can name. -/
  levelNames : List Name := []
  /-- What lets a notation refer to the variables of its section. -/
  sectionVars : NameMap Name := {}
  sectionFVars : NameMap Expr := {}

structure Extent where
  start : Nat
  stop : Nat
  deriving FromJson

inductive State
  | proof (state : ProofState)
  | command (state : Command.State)

structure ProbeParams where
  textDocument : Lsp.VersionedTextDocumentIdentifier
  id : String
  text : String
  keep : Bool
  /-- The id of a kept probe to go on from. Without one, the offsets below apply. -/
  parent? : Option String
  /-- Where to look for a proof. -/
  given? : Option Nat
  /-- A term whose expected type is the goal. -/
  term? : Option Extent
  tactic : Nat
  command : Nat
  deriving FromJson

structure Remark where
  severity : Lsp.DiagnosticSeverity
  range : Lsp.Range
  message : String
  deriving ToJson

structure Outcome where
  /-- Nothing was run, and the client should find another way. -/
  declined := false
  inProof := false
  usesSorry := false
  goals : Array String := #[]
  diagnostics : Array Remark := #[]
  deriving ToJson

structure IdParams where
  id : String
  deriving FromJson

/-- The kept states, with the version of the document that they belong to. -/
initialize kept : IO.Ref (Nat × Std.HashMap String State) ← IO.mkRef (0, {})

/-- The ids of the probes that have not ended. -/
initialize running : IO.Ref (Array String) ← IO.mkRef #[]

def remarks (input : Parser.InputContext) (log : MessageLog) : IO (Array Remark) :=
  log.toArray.filter (!·.isSilent) |>.mapM fun m => do
    let place := input.fileMap.leanPosToLspPos
    return {
      severity := match m.severity with
        | .error => .error
        | .warning => .warning
        | .information => .information
      range := ⟨place m.pos, place (m.endPos.getD m.pos)⟩
      message := ← m.data.toString }

def note (severity : MessageSeverity) (pos : Position) (text : String) : Message :=
  { fileName := "", severity, pos, data := text }

/-- Waits for the work that was left to other threads, and adds what it said. -/
def withLateMessages (log : MessageLog) (tasks : Array (Language.SnapshotTask Language.SnapshotTree)) : MessageLog :=
  tasks.foldl (init := log) fun log task => task.get.getAll.foldl (· ++ ·.diagnostics.msgLog) log

def withOutput (log : MessageLog) (pos : Position) (output : String) : MessageLog :=
  if output.isEmpty then log else log.add (note .information pos output)

def runTactics (start : ProofState) (input : Parser.InputContext) (cancel : IO.CancelToken) :
    IO (Outcome × Option State) := do
  let info := start.context
  -- A proof may add auxiliary lemmas only below its own name, which a single tactic's context can lack.
  let declName := (info.parentDecl? <|> info.env.asyncPrefix?).getD `_probe
  let parser := Parser.andthenFn Parser.whitespace Parser.Tactic.tacticSeq.fn
  let parsed := parser.run input
    { env := info.env, options := info.options, currNamespace := info.currNamespace, openDecls := info.openDecls }
    (Parser.getTokenTable info.env) (Parser.mkParserState input.inputString)
  let parsed := if parsed.hasError || input.atEnd parsed.pos then parsed else parsed.mkError "a tactic"
  if let some (pos, _, error) := parsed.allErrors[0]? then
    let log := MessageLog.empty.add (note .error (input.fileMap.toPosition pos) (toString error))
    return ({ inProof := true, diagnostics := ← remarks input log }, none)
  let tactics := parsed.stxStack.back

  let work : TermElabM (List MVarId × Array String × Bool) := withRef tactics do
    let run : Tactic.TacticM Unit := Tactic.evalTactic tactics *> Tactic.pruneSolvedGoals
    let (_, left) ← run { elaborator := .anonymous } |>.run { goals := start.goals }
    Term.synthesizeSyntheticMVarsNoPostponing
    -- Every new assignment is looked at: the goals' own can be delayed until the proof is complete.
    let usesSorry := (← getMCtx).eAssignment.foldl (init := false) fun found id value =>
      found || !info.mctx.eAssignment.contains id && value.hasSorry
    return (left.goals, ← left.goals.toArray.mapM (return toString <| ← Meta.ppGoal ·), usesSorry)
  let guarded : TermElabM (Option _) :=
    tryCatchRuntimeEx (some <$> work) fun e => withRef tactics (logException e) *> pure none
  let core : CoreM _ := withOptions (fun _ => info.options) do
    let result ← guarded.run'
      { declName? := declName, sectionVars := start.sectionVars, sectionFVars := start.sectionFVars }
      { levelNames := start.levelNames } |>.run {} { mctx := info.mctx }
    withRef tactics addTraceAsMessages
    return result
  let (output, ((result, metaState), state)) ← IO.FS.withIsolatedStreams <| core.toIO
    { fileName := input.fileName, fileMap := input.fileMap, options := info.options, cancelTk? := cancel
      currNamespace := info.currNamespace, openDecls := info.openDecls }
    { env := info.env.setExporting false, ngen := info.ngen
      auxDeclNGen := { namePrefix := declName } }

  let log := withOutput (withLateMessages state.messages state.snapshotTasks) ⟨1, 0⟩ output
  let outcome : Outcome := { inProof := true, diagnostics := ← remarks input log }
  let some (goals, printed, usesSorry) := result | return (outcome, none)
  let context := { info with env := state.env, mctx := metaState.mctx, ngen := state.ngen }
  return ({ outcome with goals := printed, usesSorry }, some (.proof { start with context, goals }))

def runCommands (start : Command.State) (input : Parser.InputContext) (cancel : IO.CancelToken) :
    IO (Outcome × Option State) := do
  let skipped := Parser.whitespace.run input { env := start.env, options := {} } {} (Parser.mkParserState input.inputString)
  let mut position : Parser.ModuleParserState := { pos := skipped.pos }
  let mut state := start
  let mut log := MessageLog.empty
  repeat
    let scope := state.scopes.head!
    let cmdPos := position.pos
    let (command, next, parseLog) := Parser.parseCommand input
      { env := state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls } position log
    position := next
    log := parseLog
    if command.isOfKind ``Parser.Command.eoi then break
    let ref ← IO.mkRef { state with messages := .empty, traceState := {}, snapshotTasks := #[] }
    let (output, _) ← IO.FS.withIsolatedStreams <| EIO.toBaseIO <|
      withLogging (getResetInfoTrees *> Command.elabCommandTopLevel command)
        { cmdPos, fileName := input.fileName, fileMap := input.fileMap, snap? := none, cancelTk? := cancel } ref
    state ← ref.get
    log := withOutput (withLateMessages (log ++ state.messages) state.snapshotTasks) (input.fileMap.toPosition cmdPos) output
    if Parser.isTerminalCommand command || (← cancel.isSet) then break
  return ({ diagnostics := ← remarks input log }, some (.command state))

/-- Adds what the elaborator knew of the section and the declaration, which Lean does not store with a goal. -/
def inScope (doc : FileWorker.EditableDocument) (command : Nat) (context : ContextInfo) (goals : List MVarId) : IO State := do
  let scope : Command.Scope ← match ← (doc.cmdSnaps.waitFind? (·.endPos.byteIdx ≥ command)).wait with
    | .ok (some snapshot) => pure snapshot.cmdState.scopes.head!
    | _ => pure { header := "" }
  let mut levels : CollectLevelParams.State := {}
  let mut locals : Array LocalDecl := #[]
  for goal in goals do
    let decl := context.mctx.getDecl goal
    locals := decl.lctx.foldl (·.push ·) locals
    for type in locals.map (·.type) |>.push decl.type do
      levels := collectLevelParams levels (instantiateMVarsCore context.mctx type).1
  let mut state : ProofState := { context, goals, levelNames := (scope.levelNames ++ levels.params.toList).eraseDups }
  let names := scope.varDecls.flatMap fun binder =>
    if binder.raw.isOfKind ``Parser.Term.instBinder then #[binder.raw[1][0].getId] else binder.raw[1].getArgs.map (·.getId)
  for name in names, id in scope.varUIds do
    if let some decl := locals.find? (·.userName == name) then
      state := { state with sectionVars := state.sectionVars.insert name id, sectionFVars := state.sectionFVars.insert id decl.toExpr }
  return .proof state

/-- Makes a goal of the type that a term must have. -/
def termGoal (doc : FileWorker.EditableDocument) (term : Extent) : IO (Option (ContextInfo × MVarId)) := do
  let some tree ← (findInfoTreeAtPos doc ⟨term.start + 1⟩ (includeStop := false)).wait | return none
  let found := tree.foldInfo (init := none) fun context info found => found <|> do
    let .ofTermInfo info := info | none
    guard <| info.stx.getPos? (canonicalOnly := true) == some ⟨term.start⟩ && info.stx.getTailPos? == some ⟨term.stop⟩
    return (context, info.lctx, ← info.expectedType?)
  let some (context, lctx, type) := found | return none
  context.runMetaM lctx <| Meta.withLocalInstances (lctx.foldr List.cons []) do
    let goal ← Meta.mkFreshExprSyntheticOpaqueMVar (← instantiateMVars type)
    return some ({ context with mctx := ← getMCtx, ngen := ← getNGen }, goal.mvarId!)

/-- The state at a place in the file, unless it is one that this plugin cannot take up. -/
def stateAt (doc : FileWorker.EditableDocument) (p : ProbeParams) : IO (Option State) := do
  let goalsAt (offset : Nat) := (FileWorker.findGoalsAt? doc ⟨offset⟩).wait
  if let some term := p.term? then
    return ← (← termGoal doc term).mapM fun (context, goal) => inScope doc p.command context [goal]
  if let some given := p.given? then
    if let some found ← goalsAt given then
      let found ← if p.tactic == given then pure (some found) else goalsAt p.tactic
      let some [{ ctxInfo, tacticInfo := info, useAfter, .. }] := found | return none -- several runs, as after <;>
      let (mctx, goals) := if useAfter then (info.mctxAfter, info.goalsAfter) else (info.mctxBefore, info.goalsBefore)
      if goals.any fun goal => (isLHSGoal? (mctx.getDecl goal).type).isSome then return none -- conv has its own syntax
      return some (← inScope doc p.command { ctxInfo with mctx } goals)
  let .ok (some snapshot) ← (doc.cmdSnaps.waitFind? (·.endPos.byteIdx ≥ p.command)).wait | return none
  return if snapshot.endPos.byteIdx == p.command then some (.command snapshot.cmdState) else none

/-- The last place that was probed, and the state there. Finding it costs more than most tactics do. -/
initialize lastPlace : IO.Ref (Option (List Nat × Task (Except IO.Error (Option State)))) ← IO.mkRef none

def sharedStateAt (doc : FileWorker.EditableDocument) (p : ProbeParams) : IO (Task (Except IO.Error (Option State))) := do
  let place := [doc.meta.version, p.tactic, p.command, p.given?.elim 0 (· + 1), p.term?.elim 0 (·.stop)]
  if let some (last, state) ← lastPlace.get then
    if last == place then return state
  let state ← IO.asTask (stateAt doc p) .dedicated
  lastPlace.set (some (place, state))
  return state

def probe (p : ProbeParams) : RequestM (RequestTask Json) := do
  let doc ← readDoc
  if p.textDocument.version? != some doc.meta.version then throw .fileChanged
  let version := doc.meta.version
  let cancel := (← read).cancelTk.cancelledByCancelRequest
  let states ← kept.modifyGet fun (old, states) =>
    let states := if old == version then states else {}
    (states, version, states)
  let found ← p.parent?.elim (sharedStateAt doc p) fun id => pure (.pure (.ok states[id]?))
  asTask do
    let some start ← IO.ofExcept (← IO.wait found) | return toJson { declined := true : Outcome }
    if ← cancel.isSet then throw .requestCancelled
    let input := Parser.mkInputContext p.text doc.meta.uri
    running.modify (·.push p.id)
    let (outcome, next) ← try
      match start with
      | .proof state => runTactics state input cancel
      | .command state => runCommands state input cancel
    finally
      running.modify (·.erase p.id)
    if p.keep && !(← cancel.isSet) then
      if let some next := next then
        kept.modify fun (now, states) => (now, if now == version then states.insert p.id next else states)
    return toJson outcome

def release (p : IdParams) : RequestM (RequestTask Bool) := pureTask do
  kept.modifyGet fun (version, states) => (states.contains p.id, version, states.erase p.id)

def isRunning (p : IdParams) (elsewhere : RequestTask Bool) : RequestM (RequestTask Bool) := do
  if (← running.get).contains p.id then pureTask (pure true) else return elsewhere

structure CountParams where
  textDocument : Lsp.VersionedTextDocumentIdentifier
  deriving FromJson

/-- Waits for all work on the file, and counts the messages that a client gets for it. -/
def countMessages (p : CountParams) : RequestM (RequestTask Json) := do
  let doc ← readDoc
  if p.textDocument.version? != some doc.meta.version then throw .fileChanged
  asTask do
    let messages := (Language.toSnapshotTree doc.initSnap).getAll.flatMap (·.diagnostics.msgLog.toArray.filter (!·.isSilent))
    let count (severity : MessageSeverity) := toJson (messages.countP (·.severity == severity))
    return .mkObj [("errors", count .error), ("warnings", count .warning), ("information", count .information)]

initialize
  chainLspRequestHandler "$/lode/count" CountParams Json fun p _ => countMessages p
  chainLspRequestHandler "$/lode/probe" ProbeParams Json fun p _ => probe p
  chainLspRequestHandler "$/lode/release" IdParams Bool fun p _ => release p
  chainLspRequestHandler "$/lode/running" IdParams Bool isRunning

end Lode
