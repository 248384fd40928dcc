package learn

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/english"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang"
	"github.com/ctrlc-policy/ctrlc/lang/value"
)

var (
	// placeholder is a line as "ctrlc init" writes it. Its groups are the indent, the name, the comment and the ending.
	placeholder = lazyRegexp{pattern: `^( +)["']?(.+?)["']?: +\{ *decision: +approve *\}[ \t]*(?:# *(.*?))?(\r?\n|)$`}
	// oldEvidence is the part of a comment that an earlier draft wrote.
	oldEvidence = lazyRegexp{pattern: `(^|; )\d+ (call|request)s?(;.*)?$`}
)

// tool is an entry of a catalog.
type tool struct {
	prefix     string
	definition []byte
}

// Update rewrites the placeholders in the policy that was compiled from path, and says what it did. All else
// stays, so the policy keeps its name and its catalogs. Call it once, and not with [Learner.Draft].
func (l *Learner) Update(ctx context.Context, path string, policy *compiler.Result) (report string, err error) {
	program, tools := policy.Bundle.Program(), toolsOf(policy)
	var scripts map[string]string
	if program.Action(lang.ShellRun) != nil { // without it a script is text, which is only allowed whole
		scripts = l.readScripts()
	}
	files, outcomes := map[string][]string{}, map[string]int{}
	var notYAML []string
	for _, declared := range program.Actions {
		at := policy.Locate(lang.Path{"actions", declared.Name})
		if name := at.FileName(); !isYAML(name) {
			if !slices.Contains(notYAML, name) {
				notYAML = append(notYAML, name)
			}
			continue
		}
		if files[at.FileName()] == nil {
			data, err := os.ReadFile(at.FileName())
			if err != nil {
				return "", err
			}
			files[at.FileName()] = strings.SplitAfter(string(data), "\n")
		}
		lines := files[at.FileName()]
		number, _ := at.Position()
		line := &lines[min(number, len(lines))-1]
		if found := placeholder.get().FindStringSubmatch(*line); found != nil && found[2] == declared.Name {
			a := &action{name: declared.Name, script: scripts[declared.Name], declared: declared.Arguments, tool: tools[declared.Name]}
			if a.comment = oldEvidence.get().ReplaceAllString(found[3], ""); a.comment != "" {
				a.comment += "; "
			}
			a.add(l.actions[a.name])
			entry, outcome := a.replacement()
			*line = laidOut(entry, found[1], found[4])
			if outcomes[outcome]++; outcome == isAllowed {
				report += fmt.Sprintf("%s: learnt from %s\n", yamlKey(a.name), a.calls(a.ran.total().times))
			}
		}
	}
	const onlyYAML = "--update edits only YAML, and leaves %s alone; run learn without it, and copy the rules that you want"
	if len(outcomes) == 0 && notYAML != nil {
		return "", fmt.Errorf("there is no line to replace: "+onlyYAML, strings.Join(notYAML, ", "))
	} else if len(outcomes) == 0 {
		return "", fmt.Errorf("%s has no line to replace; write \"NAME: {decision: approve}\" for each action to learn", path)
	}
	written, err := write(ctx, path, files)
	if err != nil {
		return "", err
	}
	report += fmt.Sprintf("%s with allowed calls, %d still asked about, %d denied as never used\n",
		english.Count(outcomes[isAllowed], "action"), outcomes[isAsked], outcomes[isDenied])
	if others := l.undeclared(program); len(others) > 0 {
		report += fmt.Sprintf("not learnt, since %s does not have them: %s\n", path, others)
	}
	if notYAML != nil {
		report += fmt.Sprintf(onlyYAML+"\n", strings.Join(notYAML, ", "))
	}
	return report + written + "next: " + nextStep(program) + "\n", nil
}

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

const isAllowed, isAsked, isDenied = "allowed", "asked", "denied"

func (a *action) replacement() (entry, outcome string) {
	if len(a.permitted) == 0 {
		return fmt.Sprintf("  %s: {decision: deny} # %s%s\n", yamlKey(a.name), a.comment, a.calls(0)), isDenied
	}
	entry, whyNot := a.withRules()
	if entry == "" {
		return a.asking(whyNot), isAsked
	}
	return entry, isAllowed
}

// laidOut gives an entry the indent and the ending of the line that it replaces.
func laidOut(entry, indent, ending string) (text string) {
	for line := range strings.Lines(entry) {
		text += indent + strings.TrimPrefix(line, "  ")
	}
	if ending == "\r\n" {
		return strings.ReplaceAll(text, "\n", ending)
	}
	return text
}

func toolsOf(policy *compiler.Result) map[string]*tool {
	tools := map[string]*tool{}
	for _, catalog := range policy.Catalogs() {
		for _, definition := range catalog.Tools {
			if v, err := value.Parse(definition); err == nil {
				tools[catalog.Prefix+"."+v.Get("name").Text()] = &tool{catalog.Prefix, definition}
			}
		}
	}
	return tools
}

func (l *Learner) undeclared(program *lang.Program) tally {
	names := tally{}
	for name, samples := range l.actions {
		for _, n := range samples {
			if program.Action(name) == nil && isShowable(name) {
				names.add(name, n)
			}
		}
	}
	return names
}

// write changes no file unless the whole policy still compiles, and its properties hold.
func write(ctx context.Context, path string, files map[string][]string) (report string, err error) {
	var changed []compiler.Source
	for _, name := range sortedKeys(files) {
		text := strings.Join(files[name], "")
		if old, err := os.ReadFile(name); err != nil || string(old) != text {
			changed = append(changed, compiler.Source{Path: name, Data: []byte(text)})
		}
	}
	result, err := compiler.CompileUnsaved(ctx, []string{path}, changed, compiler.Options{})
	if err != nil {
		return "", err
	}
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			return "", fmt.Errorf("nothing was changed, since the policy would not compile: %s", d.Message)
		}
	}
	for _, file := range changed {
		if err := safefile.Replace(file.Path, file.Data); err != nil {
			return "", err
		}
		report += "wrote " + file.Path + "\n"
	}
	return report, nil
}

func nextStep(program *lang.Program) string {
	switch {
	case program.Mode == lang.Observe:
		return `review it, set "mode: enforce", and run "ctrlc build"`
	case program.Observed != nil:
		return `review it, remove the server from "observe", and run "ctrlc build"`
	}
	return `review it, and run "ctrlc build"`
}
