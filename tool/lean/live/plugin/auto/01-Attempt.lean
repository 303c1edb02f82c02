/-
The proof search. The files of this directory are compiled as one, in the order of their names.

Tactics are written as text and parsed in the user's file, so one that its Lean or its imports
lack just fails. This file runs them within limits.
-/
import Lean

open Lean Meta Elab

namespace Lode.Auto

/-- A tactic, with the lemmas in its brackets kept apart so that unneeded ones can be dropped. -/
structure Step where
  head : String
  lemmas : List String := []
  tail : String := ""
  /-- The heartbeats that it took, if they were counted. -/
  cost : Nat := 100
  deriving Inhabited

instance : Coe String Step := ⟨({ head := · })⟩

def Step.text (s : Step) : String :=
  s.head ++ (if s.lemmas.isEmpty then "" else " [" ++ ", ".intercalate s.lemmas ++ "]") ++ s.tail

inductive Script
  /-- A tactic, and a script for each goal that it leaves. -/
  | step (first : Step) (rest : List Script)
  | fact (name statement : String) (proof rest : Script)
  deriving Inhabited

structure Job where
  /-- By `IO.monoMsNow`. -/
  deadline : Nat
  cancelled : IO.CancelToken
  hints : List String
  /-- When to interrupt the work in progress, and how. -/
  alarm : IO.Ref (Option (Nat × IO.CancelToken))
  /-- By goal and tactic: with how many heartbeats it is known to fail. -/
  failed : IO.Ref (Std.HashMap (UInt64 × String) Nat)
  solved : IO.Ref (Std.HashMap UInt64 Script)

abbrev AutoM := ReaderT Job TermElabM

def timeIsUp : AutoM Bool := do
  return (← IO.monoMsNow) ≥ (← read).deadline || (← (← read).cancelled.isSet)

/-- Gives `work` at most `ms` of the time that is left. -/
def within (ms : Nat) (work : AutoM α) : AutoM α := do
  let now ← IO.monoMsNow
  withReader (fun job => { job with deadline := min job.deadline (now + ms) }) work

def timeLeft : AutoM Nat := return (← read).deadline - (← IO.monoMsNow)

def beatsSince (start : Nat) : BaseIO Nat := return ((← IO.getNumHeartbeats) - start) / 1000

/-- Interrupts work that overruns, until `finished` is set. -/
def watchAlarm (job : Job) (finished : IO.CancelToken) : BaseIO Unit := do
  while !(← finished.isSet) do
    if let some (time, token) ← job.alarm.get then
      if (← IO.monoMsNow) ≥ time || (← job.cancelled.isSet) then token.set
    IO.sleep 20

/-- Lean's own `try` lets interruptions through. -/
@[noinline] def catchAll (work : AutoM α) : AutoM (Except Exception α) :=
  fun job a b c d e f => (work job a b c d e f).toBaseIO

/-- Runs `work`, and then forgets all that it did to Lean's state. -/
@[noinline] def aside (work : AutoM α) : AutoM α := do
  let saved ← Term.saveState
  let result ← catchAll work
  saved.restore (restoreInfo := true)
  ofExcept result

/--
Runs `work` for at most `beats`, in the unit of `maxHeartbeats`. Heartbeats make a search repeatable;
the clock stops what does not count them. After a failure, the state is as it was.
-/
@[noinline] def bounded (beats : Nat) (work : AutoM α) : AutoM (Option α) := do
  if ← timeIsUp then return none
  let job ← read
  let token ← IO.CancelToken.new
  let outer ← job.alarm.swap (some (min job.deadline ((← IO.monoMsNow) + 2000 + beats), token))
  let saved ← Term.saveState
  let start ← IO.getNumHeartbeats
  let limit (c : Core.Context) := { c with
    cancelTk? := token, initHeartbeats := start, maxHeartbeats := beats * 1000, options := maxHeartbeats.set c.options beats }
  let result ← catchAll (withTheReader Core.Context limit work)
  job.alarm.set outer
  if let .ok value := result then return value
  saved.restore (restoreInfo := true)
  return none

@[specialize] def firstOf (choices : List α) (work : α → AutoM (Option β)) : AutoM (Option β) :=
  choices.findSomeM? fun choice => do if ← timeIsUp then return none else work choice

@[noinline] def orElse (first second : AutoM (Option α)) : AutoM (Option α) := do
  if let some found ← first then return found
  if ← timeIsUp then return none else second

infixr:20 " or_else " => orElse

def parse (parser : Parser.ParserFn) (text : String) : CoreM Syntax := do
  let env ← getEnv
  let input := Parser.mkInputContext text "<auto>"
  let parsed := (Parser.andthenFn Parser.whitespace parser).run input
    { env, options := ← getOptions, currNamespace := ← getCurrNamespace, openDecls := ← getOpenDecls }
    (Parser.getTokenTable env) (Parser.mkParserState text)
  if parsed.hasError || !input.atEnd parsed.pos then throwError "cannot parse {text}"
  return parsed.stxStack.back

def elabStatement (text : String) : TermElabM Expr := Term.withoutErrToSorry do
  let statement ← Term.elabTermAndSynthesize (← parse (Parser.categoryParserFn `term) text) (some (.sort .zero))
  if statement.hasMVar || statement.hasSorry then throwError "incomplete statement"
  return statement

def runText (goal : MVarId) (text : String) : TermElabM (List MVarId) := do
  let tactics ← parse Parser.Tactic.tacticSeq.fn text
  Core.resetMessageLog
  let left ← Term.withoutErrToSorry <| Tactic.run goal <| Tactic.withoutRecover (Tactic.evalTactic tactics)
  Term.synthesizeSyntheticMVarsNoPostponing
  if ← MonadLog.hasErrors then throwError "the tactic logged an error"
  return left

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- Whether a constant is the user's own, and not the toolchain's or a dependency's. -/
def inProject (name : Name) : CoreM Bool := do
  let env ← getEnv
  let some index := env.getModuleIdxFor? name | return true
  let module := env.header.moduleNames[index.toNat]!
  if module.getRoot == env.mainModule.getRoot then return true
  if [`Init, `Std, `Lean, `Lake, `Mathlib, `Batteries].contains module.getRoot then return false
  let .ok file ← (findOLean module).toBaseIO | return false
  return !(file.components.zip file.components.tail).contains (".lake", "packages")

/-- Whether `e` rests on a `sorry` or an axiom of the project's, or on a constant that `also` picks. -/
partial def isTainted (e : Expr) (also : ConstantInfo → Bool := fun _ => false) : CoreM Bool :=
  go e.getUsedConstants.toList {}
where
  go : List Name → NameSet → CoreM Bool
  | [], _ => return false
  | name :: rest, seen => do
    if name == ``sorryAx then return true
    if seen.contains name || !(← inProject name) then return ← go rest seen
    let info ← getConstInfo name
    if info matches .axiomInfo _ || also info then return true
    go ((info.value? true).elim [] (·.getUsedConstants.toList) ++ rest) (seen.insert name)

def visibleLocals : MetaM (Array LocalDecl) :=
  return (← getLCtx).foldl (init := #[]) fun all decl => if decl.isImplementationDetail then all else all.push decl

/-- The goal as a closed statement. -/
def statementOf (goal : MVarId) : MetaM Expr := goal.withContext do
  instantiateMVars (← mkForallFVars ((← visibleLocals).map (·.toExpr)) (← goal.getType))

/-- Goals with one key are proved by the same scripts. -/
def keyOf (goal : MVarId) : MetaM UInt64 := goal.withContext do
  return (← visibleLocals).foldl (init := hash (← statementOf goal)) fun key decl =>
    mixHash key (if decl.userName.hasMacroScopes then 0 else hash decl.userName)

/--
The goals that a step leaves, unless it fails or changes nothing. They share no metavariables,
so each can be searched by itself. With `closing`, to leave any is to fail.
-/
def attempt (goal : MVarId) (step : Step) (beats : Nat) (closing := false) : AutoM (Option (List MVarId)) := do
  let key ← keyOf goal
  let job ← read
  let entry := (key, if closing then step.text ++ "; done" else step.text)
  if (← job.failed.get).getD entry 0 ≥ beats then return none
  let start ← IO.getNumHeartbeats
  let result ← bounded beats do
    let left ← runText goal step.text
    if closing && !left.isEmpty then throwError "goals are left"
    if ← isTainted (← instantiateMVars (.mvar goal)) then throwError "it rests on an assumption"
    for next in left do
      if (← instantiateMVars (← next.getType)).hasExprMVar || !(← next.withContext do isProp (← next.getType)) || (← keyOf next) == key then
        throwError "no progress"
    return left
  if result.isNone && !(← timeIsUp) then
    let exhausted := (← beatsSince start) ≥ beats * 9 / 10
    job.failed.modify (·.insert entry (if exhausted then beats else beats * 1000))
  return result

def copyOf (goal : MVarId) : MetaM MVarId := goal.withContext do
  return (← mkFreshExprSyntheticOpaqueMVar (← goal.getType)).mvarId!

/-- What `have name : statement := by …` leaves: the goal for its proof, and the one that has it. -/
def assume (goal : MVarId) (name statement : String) : AutoM (MVarId × MVarId) := goal.withContext do
  let proof ← mkFreshExprSyntheticOpaqueMVar (← elabStatement statement)
  let (_, rest) ← (← (← copyOf goal).assert (.mkSimple name) (← inferType proof) proof).intro1P
  return (proof.mvarId!, rest)
