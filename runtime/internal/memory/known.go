package memory

import (
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/expr"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

// Known returns as much of a fact as is known: a set as a list, and a table as an object.
func (t *Task) Known(declared *lang.Fact) value.Value {
	f := t.fact(declared.Name)
	t.loadWhole(f)
	var values []value.Value
	var members []value.Member
	for _, e := range f.entries {
		if v, found := f.read(declared, e, ""); found == expr.True {
			values, members = append(values, v), append(members, value.Member{Key: e.Key, Value: v})
		}
	}
	switch {
	case declared.IsSet():
		return value.OfSet(values)
	case declared.IsTable():
		return value.OfObject(members)
	case values == nil:
		return value.Value{}
	}
	return values[0]
}
