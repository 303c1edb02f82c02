/-
Compiles a file in spite of its errors, for each of which Lean puts a sorry.
Arguments: the module's name, the output, and "strict" if imports were left out. The input is its text.
-/
import Lean.Elab.Frontend
open Lean Elab

unsafe def main (args : List String) : IO Unit := do
  let module :: output :: flags := args | throw (.userError "too few arguments")
  let mut text := ""
  repeat
    let line ← (← IO.getStdin).getLine
    if line.isEmpty then break
    text := text ++ line
  enableInitializersExecution
  let input := Parser.mkInputContext text module
  let (header, state, _) ← Parser.parseHeader input
  -- A name from a missing import must not pass for a variable.
  let options := Options.empty.setBool `autoImplicit flags.isEmpty
  let (env, messages) ← processHeader header options {} input
  if messages.hasErrors then throw (.userError "its imports cannot be loaded")
  let name := (module.splitOn ".").foldl .str .anonymous
  let result ← IO.processCommands input state (Command.mkState (env.setMainModule name) {} options)
  writeModule result.commandState.env output
