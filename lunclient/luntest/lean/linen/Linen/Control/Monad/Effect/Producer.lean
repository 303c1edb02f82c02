import Lean.Data.Json
import Linen.Control.Monad.Effect

namespace Control.Monad.Effect.Producer

/-- A pure script that emits values of type `β` and waits. -/
inductive Script (β α : Type) : Type
  | protected done : α → Script β α
  | protected emit : β → (Unit → Script β α) → Script β α
  | protected pause : Nat → (Unit → Script β α) → Script β α

protected def Script.bind {β α γ} : Script β α → (α → Script β γ) → Script β γ
  | .done a, f => f a
  | .emit value rest, f => .emit value fun _ => (rest ()).bind f
  | .pause ms rest, f => .pause ms fun _ => (rest ()).bind f

instance {β} : Monad (Script β) where
  pure := .done
  bind := Script.bind

/-- Emit one value. -/
def yield {β} (value : β) : Script β Unit := .emit value .done

/-- Emit each value in turn. -/
def yieldAll {β} (values : List β) : Script β Unit := values.forM yield

/-- Go on after `ms` milliseconds. -/
def wait {β} (ms : Nat) : Script β Unit := if ms == 0 then pure () else .pause ms .done

/-- How many instructions of a script have run. -/
structure Cursor where
  position : Nat
  deriving Lean.ToJson, Lean.FromJson

/-- A place in a repeated script. -/
structure CycleCursor where
  cycle : Nat
  position : Nat
  deriving Lean.ToJson, Lean.FromJson

/-- Replay up to `start`, then gather values until the next pause, whose length is returned. -/
private def advance {β} (start position : Nat) (values : Array β) : Script β Unit → List β × Nat × Option Nat
  | .done _ => (values.toList, position, none)
  | .emit value rest =>
    advance start (position + 1) (if position < start then values else values.push value) (rest ())
  | .pause ms rest =>
    if position < start then advance start (position + 1) values (rest ())
    else (values.toList, position + 1, some ms)

/-- The producer step that runs `script` once. -/
def run {β} (script : Script β Unit) (now : Nat) (cursor : Option Cursor) :
    Eff [] (List β × Cursor × Option Nat) :=
  let (values, position, pause) := advance (cursor.getD ⟨0⟩).position 0 #[] script
  pure (values, ⟨position⟩, pause.map (now + ·))

/-- The producer step that runs `script 0`, `script 1` and so on, with `ms` milliseconds between them. -/
def every {β} (ms : Nat) (script : Nat → Script β Unit) (now : Nat) (cursor : Option CycleCursor) :
    Eff [] (List β × CycleCursor × Option Nat) :=
  let ⟨cycle, start⟩ := cursor.getD ⟨0, 0⟩
  match advance start 0 #[] (script cycle) with
  | (values, position, some pause) => pure (values, ⟨cycle, position⟩, some (now + pause))
  | (values, _, none) => pure (values, ⟨cycle + 1, 0⟩, some (now + ms))

end Control.Monad.Effect.Producer
