/-! The whole job for one goal: a proof, a counterexample, or what is left to prove. -/

structure Answer where
  script : Option String := none
  counterexample : Option (Array String) := none
  /-- A script with a `sorry` for each of the subgoals. -/
  outline : Option String := none
  subgoals : Array String := #[]
  deriving ToJson

def goalText (goal : MVarId) : MetaM String := do
  goal.setTag .anonymous
  return toString (← ppGoal goal)

/-- Takes the goal apart as far as that loses nothing, and closes the parts that are easy. -/
partial def outline (goal : MVarId) : AutoM (Script × Array String) := goal.withContext <| aside do
  if let some script ← within ((← timeLeft) / 4) (solve { beats := 2000, depth := 0 } goal) then return (script, #[])
  let claims ← claimsOf goal
  let definitions := (← bounded 50000 (definitionsIn claims)).getD {}
  for step in (← introducing goal) ++ (← unfolding goal definitions.plain) ++ separating claims.head!.consumeMData do
    if let some left ← attempt goal step 4000 then
      let parts ← left.mapM outline
      return (.step step (parts.map (·.1)), parts.foldl (· ++ ·.2) #[])
  return (.step "sorry" [], #[← goalText goal])

def answer (goal : MVarId) : AutoM Answer := goal.withContext do
  let limit ← timeLeft
  let checked (script : Option Script) : AutoM (Option Answer) := do
    let some script := script | return none
    unless ← proves goal script do
      (← read).solved.set {}
      return none
    let short ← within (min 8000 ((← timeLeft) / 2)) (shorten goal script)
    return some { script := if short.text == script.text || (← proves goal short) then short.text else script.text }
  let reserve := min 4000 (limit / 8) -- for checking a proof, or else for the outline
  -- Each strategy gets a share, in percent, of the time that is then left. What fails is remembered, so a later round goes further.
  let search (share : Nat) (strategy : Solver) := do
    checked (← within (((← timeLeft) - reserve) * share / 100) (strategy goal))
  let recursive := (← bounded 50000 do definitionsIn (← claimsOf goal)).any (!·.recursive.isEmpty)
  let round (effort : Effort) :=
    let inducting := { effort with inductions := 1, depth := effort.depth - 1 }
    let withLoops (goal : MVarId) := do
      within ((← timeLeft) / 3) (solve effort goal) or_else within ((← timeLeft) / 2) (solve inducting goal) or_else byInvariant effort goal
    if recursive then
      search 15 (solve inducting) or_else search 50 (byInvariant effort) or_else search 60 (byLemmas effort withLoops) or_else search 20 (solve effort)
    else
      search 50 (solve effort) or_else search 30 (solve inducting) or_else search 50 (byLemmas effort withLoops)
  let found ←
    search 20 (solve { beats := 2000, depth := 0 })
    or_else (do return (← within (limit / 4) (refute goal)).map ({ counterexample := some · }))
    or_else search 20 byOneLemma
    or_else round { beats := 5000, depth := 2 }
    or_else round { beats := 20000, depth := 3, library := true }
    or_else search 100 (solve { beats := 40000, depth := 2, inductions := 2, library := true })
  if let some answer := found then return answer
  let (script, subgoals) ← outline goal
  if subgoals.isEmpty then return (← checked script).getD { subgoals := #[← goalText goal] }
  return { outline := script.text, subgoals }
