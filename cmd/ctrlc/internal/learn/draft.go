package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/argtype"
	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

const (
	header = "schema: ctrlc.policy/v1\nactions:"
	// plenty is how many calls must all fit the rules before the draft denies what does not.
	plenty = 20
)

// Draft returns the policy as YAML. Call it once. It does not depend on the order of the calls.
// It fails if the policy is past one of the compiler's limits.
func (l *Learner) Draft() (string, error) {
	scripts := l.readScripts()
	var allowed, asked, leftOut strings.Builder
	for _, name := range sortedKeys(l.actions) {
		a := &action{name: name, script: scripts[name]}
		if !lang.IsAgentAction(name) { // the gateway needs the built-in types of resources and prompts
			a.declared = lang.BuiltinArguments(name)
		}
		a.add(l.actions[name])
		_, errName := load("\n  " + yamlKey(name) + ": {decision: approve}")
		switch {
		case !isShowable(name):
			leftOut.WriteString("# Left out: an action whose name is too long or may hold a secret.\n")
		case errName != nil:
			fmt.Fprintf(&leftOut, "# Left out: %q, which is no name for an action.\n", name)
		case len(a.permitted) == 0:
			fmt.Fprintf(&leftOut, "# Left out: %q, which was always refused.\n", name)
		default:
			if entry, whyNot := a.withRules(); entry != "" {
				allowed.WriteString("\n" + entry)
			} else {
				asked.WriteString(a.asking(whyNot))
			}
		}
	}
	actions := allowed.String()
	if asked.Len() > 0 {
		actions += "\n  # Seen too seldom to generalise, so a person is asked.\n" + asked.String()
	}
	if actions = cmp.Or(actions, " {}\n"); leftOut.Len() > 0 {
		actions += "\n" + leftOut.String()
	}
	if _, err := load(actions); err != nil {
		return "", fmt.Errorf("the draft would not compile: %w", err)
	}
	return fmt.Sprintf("# A draft from %s. Review it: it allows what %d or more of them did, right or wrong.\n"+
		"# A number in brackets is how often something was seen. What is not listed is denied.\n%s%s",
		english.Count(l.calls, "call"), enough, header, actions), nil
}

// action is one action's calls on their way to becoming rules.
type action struct {
	name, script string
	// declared is the type that a catalog or the language gives it. If it is nil, the entry lists the arguments.
	declared             *argtype.Type
	tool                 *tool  // nil unless a catalog has it
	comment              string // goes before the number of calls
	ran, unsure, refused seen
	// permitted has the calls that ran, and the unsure ones with no count. The schema must
	// admit their arguments, so the rules must know of those to keep them out.
	permitted          seen
	hasParts, hasLinks bool
}

func (a *action) add(samples map[sample]count) {
	lists := [...]*seen{ran: &a.ran, unsure: &a.unsure, refused: &a.refused}
	for s, n := range samples {
		v := s.parse()
		if a.declared != nil { // rules see the defaults, and no call that the type refuses
			completed, _, fits := a.declared.Admit(v, new(value.Arena))
			if !fits {
				continue
			}
			v = completed
		}
		*lists[s.evidence] = append(*lists[s.evidence], counted{v, n})
		a.hasParts, a.hasLinks = a.hasParts || s.hasParts, a.hasLinks || s.hasLinks
	}
	a.permitted = slices.Clone(a.ran)
	for _, c := range a.unsure {
		a.permitted = append(a.permitted, counted{Value: c.Value})
	}
}

func (a *action) total() int { return a.ran.total().times + a.unsure.total().times }

// calls says how much evidence there is. One script may make many requests of a built-in action.
func (a *action) calls(n int) string {
	if builtIn[a.name] != nil {
		return english.Count(n, "request")
	}
	return english.Count(n, "call")
}

func (a *action) asking(why string) string {
	keys := "decision: approve"
	if a.script != "" {
		keys = "shell: " + a.script + ", " + keys
	}
	if n := a.unsure.total().times; why == "" && n > 0 {
		why = fmt.Sprintf("%d not known to be approved", n)
	}
	return strings.TrimSuffix(fmt.Sprintf("  %s: {%s} # %s%s; %s", yamlKey(a.name), keys, a.comment, a.calls(a.total()), why), "; ") + "\n"
}

// rules returns none if too little can be allowed. The note is about what they leave out.
func (a *action) rules(isBuiltIn bool) (rules []rule, note string) {
	g := generaliser{script: a.script, purpose: purposeOf(a.name)}
	switch {
	case !a.ran.total().isEnough():
		return nil, ""
	case a.hasParts && a.script == "" && builtIn[a.name] == nil:
		return nil, `it runs a script, so name that argument under "shell"`
	case isBuiltIn && a.name == shell.ActionRun:
		return shellRules(a.ran)
	case isBuiltIn && a.name == otherTool:
		return toolRules(a.ran), ""
	case isBuiltIn:
		// The gate leaves out an argument that it cannot work out, so none is optional.
		name := builtIn[a.name][0]
		at, _ := g.member(place{term: "args"}, name)
		if test, ok := g.value(at, a.ran.members()[name]); ok && test != "" {
			return []rule{{[]string{test}, g.notes}}, ""
		} else if ok {
			return []rule{{notes: g.notes}}, ""
		}
		return nil, name + ": " + tooVaried
	}
	args := place{term: "args"}
	if a.declared != nil {
		args.shape = a.declared.Alternatives()
	}
	// No rule can test the names of all arguments. A tool that takes none often has an open type all the same.
	if isOpen(args.shape) && len(a.permitted.members()) > 0 {
		return nil, "its catalog admits any other argument"
	}
	if tests, ok := g.members(args, a.permitted); ok {
		return []rule{{tests, g.notes}}, ""
	} else if len(g.notes) == 0 {
		return nil, "its arguments cannot be listed"
	}
	return nil, g.notes[len(g.notes)-1]
}

// withRules returns the action's entry, or else why it can only be asked about.
func (a *action) withRules() (entry, whyNot string) {
	isBuiltIn := a.tool == nil && isBuiltIn(a.name, a.permitted)
	rules, note := a.rules(isBuiltIn)
	if rules == nil {
		return "", note
	}
	total := a.total()
	entry = fmt.Sprintf("  %s: # %s%s\n", yamlKey(a.name), a.comment, a.calls(total))
	if a.script != "" && a.hasParts {
		entry += "    shell: " + a.script + "\n"
	} else if a.script != "" {
		entry += "    shell: " + a.script + " # record again with this key, to learn commands that depend on the disk, such as git\n"
	}
	if !isBuiltIn && a.declared == nil {
		entry += argumentsOf(a.permitted)
	}
	isFree := rules[0].tests == nil
	if isFree {
		entry += comments("    ", rules[0].notes...) + "    decision: allow\n"
	} else {
		entry += "    rules:\n"
		for _, r := range rules {
			entry += r.yaml()
		}
	}

	evaluator, err := a.load(entry)
	if err != nil {
		return "", "its values cannot be written as a rule"
	}
	ctx := runtime.Context{Principal: runtime.Principal{Agent: "agent"}, Environment: "production", Now: time.Unix(1, 0), DecidesShell: true}
	allows := func(v value.Value) bool {
		arguments, _ := v.Interface().(map[string]any)
		return evaluator.Decide(runtime.Request{Action: a.name, Arguments: arguments}, ctx).Verdict == runtime.Allow
	}
	fit, doubtful := a.ran.totalIf(allows), a.unsure.totalIf(allows).times
	last := ""
	switch others := total - fit.times - doubtful; {
	case !fit.isEnough() || isFree && others > 0:
		return "", "they have too little in common"
	case isFree:
	case others > 0:
		last = comments("      ", note) + fmt.Sprintf("      - decision: approve # %d of the %d did not fit\n", others, total)
	case a.hasLinks:
		last = "      - decision: approve # some paths led elsewhere, through links\n"
	case total < plenty:
		last = "      - decision: approve # too few were seen to rule out others\n"
	}
	if _, err := a.load(entry + last); err == nil { // no call reaches it if the rules allow all that a type admits
		entry += last
	}
	if n := doubtful + a.refused.totalIf(allows).times; n > 0 {
		entry = comments("  ", fmt.Sprintf("REVIEW: this also allows %s that the recorded policy or a person did not.", a.calls(n))) + entry
	}
	return entry, ""
}

// load compiles an entry with only what it needs.
func (a *action) load(entry string) (*runtime.Evaluator, error) {
	if a.script != "" {
		entry += "  " + shell.ActionRun + ": {decision: approve}\n"
	}
	if a.tool == nil {
		return load("\n" + entry)
	}
	return load(fmt.Sprintf("\n%stools: [{prefix: %q, file: tools.json}]\n", entry, a.tool.prefix),
		compiler.Source{Path: "tools.json", Data: fmt.Appendf(nil, `{"tools": [%s]}`, a.tool.definition)})
}

// load fails if a policy with these actions has an error or a warning.
func load(actions string, catalogs ...compiler.Source) (*runtime.Evaluator, error) {
	result := compiler.Compile(append(catalogs, compiler.Source{Path: "draft.yaml", Data: []byte(header + actions)}), compiler.Options{})
	if faults := diag.Faults(result.Diagnostics); len(faults) > 0 {
		return nil, fmt.Errorf("%s", faults[0].Message)
	}
	return runtime.New(result.Bundle)
}
