package gate

import (
	"os"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/value"
	"github.com/ctrlc-policy/ctrlc/runtime"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

// maxShellDirs bounds how often one script is read. Past it, the directory is unknown.
const maxShellDirs = 8

// shellParts returns the commands in the argument that the action names as its shell.
func (p *proposal) shellParts() ([]Part, *Refusal) {
	action := p.policy.Program().Action(p.requested)
	if action == nil || action.Shell == "" {
		return nil, nil
	}
	script := p.call.completed.Get(action.Shell)
	isText := script.Kind() == value.String
	for name := range p.call.request.Arguments { // a tool may ignore the case of a key
		isText = isText && (name == action.Shell || !strings.EqualFold(name, action.Shell))
	}
	if !isText {
		refusal := refuse(runtime.InvalidArguments, "%q must be given once, as a string", action.Shell)
		refusal.Argument = action.Shell
		return nil, refusal
	}
	if p.report != nil { // the runner has read it, and its commands are among the parts
		return nil, nil
	}
	var parts []Part
	seen := map[[3]string]bool{} // the texts are not joined, since many parts share a long one
	for _, env := range p.shellEnvs(action.Shell) {
		// A part that is the same in several directories is added once, so that it is charged once.
		var keys [][3]string
		for _, part := range shell.Read(script.Text(), env) {
			arguments, _ := value.Of(part.Request.Arguments)
			if key := [3]string{part.Request.Action, arguments.String(), part.Text}; !seen[key] {
				parts, keys = append(parts, Part{Request: part.Request, Text: part.Text}), append(keys, key)
			}
		}
		for _, key := range keys {
			seen[key] = true
		}
	}
	return parts, nil
}

// shellEnvs lists the places where the tool could run the script: each of its directories,
// and any that another argument names, such as cwd.
func (p *proposal) shellEnvs(script string) []shell.Env {
	if !p.isLocal {
		return []shell.Env{{Elsewhere: true}}
	}
	home, _ := os.UserHomeDir()
	var envs []shell.Env
	add := func(dir string) {
		if env := (shell.Env{Dir: dir, Home: home}); !slices.Contains(envs, env) {
			envs = append(envs, env)
		}
	}
	var addNamed func(v value.Value, from string)
	addNamed = func(v value.Value, from string) {
		if dir, ok := shell.Resolve(v.Text(), shell.Env{Dir: from, Home: home}); ok && v.Kind() == value.String {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				add(dir)
			}
		}
		for _, m := range v.Members() {
			addNamed(m.Value, from)
		}
	}
	for _, dir := range p.dirs {
		add(dir)
		for _, m := range p.call.completed.Members() {
			if m.Key != script {
				addNamed(m.Value, dir)
			}
		}
	}
	if len(envs) == 0 || len(envs) > maxShellDirs {
		return []shell.Env{{Home: home}}
	}
	return envs
}
