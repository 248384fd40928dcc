package lower

import (
	"strings"

	"github.com/ctrlc-policy/ctrlc/compiler/internal/source"
	"github.com/ctrlc-policy/ctrlc/lang"
)

// builtinTypes gives their types to the actions that have a built-in name and no other type.
// Policies also use such names for tools, as in mcp.github.prompt beside mcp.github.search.
// Those keep their meaning and their digest. Conditions are checked against the types of a coding agent's
// actions, but those types are not put in the bundle.
func (l *Lowered) builtinTypes(actions map[string]definition[source.Action], catalogs catalogs) {
	parent := func(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }
	hasTools := map[string]bool{}
	for name := range actions {
		if strings.HasPrefix(name, "mcp.") && lang.BuiltinArguments(name) == nil {
			hasTools[parent(name)] = true
		}
	}
	for i := range l.Program.Actions {
		a := &l.Program.Actions[i]
		t, prefix := lang.BuiltinArguments(a.Name), parent(a.Name)
		if t != nil && !lang.IsAgentAction(a.Name) && a.Arguments == nil && actions[a.Name].doc.Dialect == source.PolicyV1 && !hasTools[prefix] && catalogs.prefixes[prefix] == nil {
			a.Arguments = t
			l.size.add(encodedSize(t))
		}
	}
}
