/-
Plays events on the model, for the test that holds the Go code to it. Each line of the input is
a scenario in JSON, and each line of the output says how things stand after each of its events.
-/
import Lean.Data.Json
import Policy.Engine

open Lean (FromJson ToJson Json fromJson? toJson)

namespace Policy

deriving instance FromJson for Target, Scope, Capability, Connector, Grant, Binding, Bounds, Config, Limits, Answer, Event
deriving instance ToJson for Target, Outcome

structure Scenario where
  config : Config
  /-- The engine starts with a session for each of these projects, all with the same limits. -/
  projects : List Nat
  limits : Limits
  /-- The tools to report on. -/
  tools : List String
  events : List Event
  deriving FromJson

structure SessionView where
  tools : List String
  hosts : Hosts
  deriving ToJson

structure View where
  outcome : Outcome
  sessions : List SessionView
  deriving ToJson

def Scenario.play (scenario : Scenario) : Array View := Id.run do
  let mut engine := Engine.start scenario.config (scenario.projects.map (·, scenario.limits))
  let mut views := #[]
  for event in scenario.events do
    let (next, outcome) := engine.step event
    let sessions := next.sessions.mapIdx fun i s =>
      { tools := scenario.tools.filter fun tool => (next.step (.permit i tool)).2 == .accepted, hosts := s.limits.hosts }
    (engine, views) := (next, views.push { outcome, sessions })
  return views

end Policy

def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let scenario : Policy.Scenario ← IO.ofExcept (Json.parse line >>= fromJson?)
    output.putStrLn (toJson scenario.play).compress
    output.flush
