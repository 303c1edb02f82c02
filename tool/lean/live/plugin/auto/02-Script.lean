/-! Printing, checking and shortening a script. -/

def indent (first : String) : List String → List String
  | [] => []
  | line :: rest => (first ++ line) :: rest.map ("  " ++ ·)

partial def Script.lines : Script → List String
  | .step first [] => [first.text]
  | .step first [next] =>
    match first.text.splitOn " ", next with
    | "intro" :: _, .step second rest =>
      if let "intro" :: more := second.text.splitOn " " then (Script.step (" ".intercalate (first.text :: more)) rest).lines else first.text :: next.lines
    | _, _ => first.text :: next.lines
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

partial def Script.cost : Script → Nat
  | .step first rest => first.cost + (rest.map (·.cost)).sum
  | .fact _ _ proof rest => 200 + proof.cost + rest.cost

/-- The proof that a script makes, if that takes no more than `beats`. -/
def proofBy (goal : MVarId) (script : Script) (beats : Nat) : AutoM (Option Expr) := aside do
  let some [] ← bounded beats (runText goal script.text) | return none
  some <$> instantiateMVars (.mvar goal)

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
  let works (other : Script) := Option.isSome <$> proofBy goal other (script.cost * 3 / 2 + 300)
  match script with
  | .fact name statement proof rest =>
    let some (side, main) ← bounded 20000 (assume goal name statement) | return script
    let rest ← shorten main rest
    if (← proofBy goal rest (rest.cost * 3 / 2 + 300)).isSome then return rest
    return .fact name statement (← shorten side proof) rest
  | .step first rest =>
    if let [next] := rest then
      if ← works next then return ← shorten goal next
    -- An unfolding is told apart by what it leaves, so the rest need not be run.
    let leaves (lemmas : List String) := aside <| bounded (first.cost * 2 + 300) do (← runText goal { first with lemmas }.text).mapM (keyOf ·)
    let some left ← if first.lemmas.isEmpty || rest.isEmpty then pure (some []) else leaves first.lemmas | return script
    let first := { first with lemmas := ← fewerLemmas (fun lemmas => return (← leaves lemmas) == some left) [] first.lemmas }
    if rest.isEmpty then return .step first []
    let some left ← bounded 100000 (runText goal first.text) | return script
    if left.length != rest.length then return .step first rest
    return .step first (← (left.zip rest).mapM fun (goal, script) => shorten goal script)
