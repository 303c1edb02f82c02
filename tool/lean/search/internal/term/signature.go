package term

import "slices"

// A Signature is what it takes to read and write a constant's applications.
type Signature struct {
	// Implicit has a bit for each of the first 64 parameters, which is set if that is not written.
	Implicit uint64
	// Arity counts the explicit parameters.
	Arity int
	// Defaults counts the last of those that may be left out.
	Defaults int
	// Receiver is the place among those, from 1, of x in x.f. Zero means none.
	Receiver int
	// Result is the head of the result's type, if that is a constant.
	Result string
	// Proof reports that the constant is a theorem.
	Proof bool
}

// SignatureOf returns the signature of a constant of the given type.
func SignatureOf(name string, typ *Term, proof bool) Signature {
	binders, result := typ.Telescope()
	s := Signature{Result: headOf(result), Proof: proof}
	for i, binder := range binders {
		if binder.Brackets != Explicit && binder.Brackets != Optional {
			s.Implicit |= 1 << i
			continue
		}
		if s.Arity, s.Defaults = s.Arity+1, s.Defaults+1; binder.Brackets == Explicit {
			s.Defaults = 0
		}
		if head := headOf(binder.Args[0]); s.Receiver == 0 && head != "" && EndsIn(Namespace(name), head) {
			s.Receiver = s.Arity
		}
	}
	return s
}

// Constants are the declarations against which terms are read.
type Constants interface {
	Lookup(name string) (Signature, bool)
}

// anySort is the head of Prop and of each Type.
const anySort = "Sort"

func headOf(typ *Term) string {
	switch typ.Kind {
	case Const, Suffix:
		return typ.Name
	case Sort:
		return anySort
	}
	return ""
}

// typeOf returns the head of t's type, or "" if that is not plain to see.
func typeOf(t *Term, constants Constants) string {
	switch {
	case t.Kind == Typed:
		return headOf(t.Args[1])
	case t.Kind == Var && len(t.Args) == 0 && (t.Binder.Kind == Pi || t.Binder.Kind == Lambda):
		return headOf(t.Binder.Args[0])
	case t.Kind != Const:
		return ""
	case len(t.Args) > 0 && keepsType(t.Name):
		if head := typeOf(t.Args[0], constants); head != "" || len(t.Args) == 1 || t.Name == "HPow.hPow" {
			return head
		}
		return typeOf(t.Args[1], constants)
	}
	if s, ok := constants.Lookup(t.Name); ok && s.Arity == len(t.Args) {
		return s.Result
	}
	return ""
}

// keepsType reports whether an operator's result nearly always has the type of its operands.
func keepsType(operator string) bool {
	return slices.Contains([]string{
		"HAdd.hAdd", "HSub.hSub", "HMul.hMul", "HDiv.hDiv", "HMod.hMod", "HPow.hPow", "Neg.neg", "HAppend.hAppend", "Max.max", "Min.min",
	}, operator)
}

// withReceiver returns the arguments of Args[0].f, in the order of a constant of the signature s.
func withReceiver(args []*Term, s Signature) []*Term {
	if s.Receiver <= 1 || s.Receiver > len(args) {
		return args
	}
	return slices.Concat(args[1:s.Receiver], args[:1], args[s.Receiver:])
}
