/-! Printing, checking and shortening a script. -/

def indent (first : String) : List String → List String
  | [] => []
  | line :: rest => (first ++ line) :: rest.map ("  " ++ ·)

partial def Script.lines : Script → List String
  | .step first [] => [first.text]
  | .step first [next] => first.text :: next.lines
  | .step first rest =>
    let blocks := rest.map (·.lines)
    match blocks.eraseDups with
    | [[only]] => if only == "sorry" then first.text :: blocks.map fun _ => "· sorry" else [s!"{first.text} <;> {only}"]
    | _ => first.text :: (blocks.map (indent "· ")).flatten
  | .fact name statement proof rest =>
    match s!"have {name} : {statement} := by".splitOn "\n" with
    | [] => []
    | line :: more => line :: more.map ("    " ++ ·) ++ indent "  " proof.lines ++ rest.lines

def Script.text (script : Script) : String := "\n".intercalate script.lines

/-- What the file allows one declaration, less a share for the rest of it. -/
def allowance : CoreM Nat := do
  let limit := maxHeartbeats.get (← getOptions)
  return if limit == 0 then 1000000 else limit * 9 / 10

/-- Whether the script, as it is printed, proves the goal to the kernel from the standard axioms. -/
def proves (goal : MVarId) (script : Script) : AutoM Bool := aside do
  let checked ← bounded (← allowance) <| goal.withContext do
    let type ← statementOf goal
    unless (← runText goal script.text).isEmpty do throwError "goals are left"
    let value ← instantiateMVars (← mkLambdaFVars ((← visibleLocals).map (·.toExpr)) (← instantiateMVars (.mvar goal)))
    let name := (← Term.getDeclName?).getD .anonymous ++ `_checked
    let levelParams := (collectLevelParams (collectLevelParams {} type) value).params.toList
    addDecl (.thmDecl { name, levelParams, type, value })
    return (← collectAxioms name).all standardAxioms.contains
  return checked == some true

/-- The heartbeats that a script takes to close the goal, if they are at most `beats`. -/
def costOf (goal : MVarId) (script : Script) (beats : Nat) : AutoM (Option Nat) := aside do
  let start ← IO.getNumHeartbeats
  let some [] ← bounded beats (runText goal script.text) | return none
  return some (((← IO.getNumHeartbeats) - start) / 1000)

/-- Drops the lemmas that `works` can do without: in halves first, since of many suggestions few are needed. -/
partial def fewerLemmas (works : List String → AutoM Bool) (kept : List String) : List String → AutoM (List String)
  | [] => return []
  | doubtful => do
    if ← works kept then return []
    if doubtful.length == 1 || (← timeIsUp) then return doubtful
    let (front, back) := doubtful.splitAt (doubtful.length / 2)
    let back ← fewerLemmas works (kept ++ front) back
    return (← fewerLemmas works (kept ++ back) front) ++ back

/-- Drops the steps, facts and lemmas that the script does not need, for as long as there is time. -/
partial def shorten (goal : MVarId) (script : Script) : AutoM Script := aside do
  if ← timeIsUp then return script
  match script with
  | .fact name statement proof rest =>
    let some (side, main) ← bounded 20000 (assume goal name statement) | return script
    let rest ← shorten main rest
    if let some cost ← costOf main rest 100000 then
      if (← costOf goal rest (2 * cost + 500)).isSome then return rest
    return .fact name statement (← shorten side proof) rest
  | .step first rest =>
    let some cost ← costOf goal script 100000 | return script
    let works (other : Script) := Option.isSome <$> costOf goal other (2 * cost + 500)
    if let [next] := rest then
      if ← works next then return ← shorten goal next
    let first := { first with lemmas := ← fewerLemmas (fun lemmas => works (.step { first with lemmas } rest)) [] first.lemmas }
    if rest.isEmpty then return .step first []
    let some left ← bounded 100000 (runText goal first.text) | return script
    if left.length != rest.length then return .step first rest
    return .step first (← (left.zip rest).mapM fun (goal, script) => shorten goal script)
