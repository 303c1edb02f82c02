namespace Control.Reactive

/-- A handle on a node of a graph whose values have type `α`. -/
structure Observable (α : Type) where
  private mk ::
  id : Nat

/-- A named input when `args` is `none`, otherwise a named function applied to earlier nodes. -/
structure G.Node where
  name : String
  args : Option (List Nat)

/-- The monad in which a graph is wired. -/
def G := StateM (Array G.Node)

instance : Monad G := inferInstanceAs (Monad (StateM _))

/-- Append a node. This is for the service: it refuses a graph program that calls it. -/
def G.add (α : Type) (node : G.Node) : G (Observable α) :=
  fun nodes => (⟨nodes.size⟩, nodes.push node)

end Control.Reactive
