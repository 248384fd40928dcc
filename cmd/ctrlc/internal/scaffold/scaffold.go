// Package scaffold writes a first policy: a ready-made one, or one in which every tool of some MCP servers needs approval.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlc-policy/ctrlc/compiler"
	"github.com/ctrlc-policy/ctrlc/compiler/diag"
	"github.com/ctrlc-policy/ctrlc/lang"
)

// ForServer returns a policy for one server, with the start of each tool's description as
// a comment. The files are named within the policy's directory, and compile without a warning.
func ForServer(c Catalog) ([]compiler.Source, error) {
	c.file = "tools.json"
	return withTests(sources("policy.yaml", newHeader, false, c), c.Prefix)
}

// ForServers is [ForServer] for any number of servers, with one line for each tool.
func ForServers(catalogs []Catalog) ([]compiler.Source, error) {
	catalogs = slices.Clone(catalogs)
	taken := map[string]bool{}
	for i, c := range catalogs {
		catalogs[i].file = "tools/" + newStem(c.Prefix, taken, func(string) bool { return false }) + ".json"
	}
	return withTests(sources("policy.yaml", newHeader, true, catalogs...), catalogs[0].Prefix)
}

// Has reports whether a policy that compiled has a catalog or an action with the prefix,
// which may be one such as mcp.PREFIX.resource.
func Has(policy *compiler.Result) func(prefix string) bool {
	prefixes := map[string]bool{}
	for _, c := range policy.Catalogs() {
		prefixes[c.Prefix] = true
	}
	for _, action := range policy.Bundle.Program().Actions {
		for i, r := range action.Name {
			if r == '.' {
				prefixes[action.Name[:i]] = true
			}
		}
	}
	return func(prefix string) bool { return prefixes[prefix] || prefixes["mcp."+prefix] }
}

// Add returns new files for the policy in dir, so that none of the user's is edited.
// It fails if the policy would not compile with them.
func Add(dir string, policy *compiler.Result, catalogs []Catalog) (files []compiler.Source, err error) {
	taken := map[string]bool{}
	for _, c := range catalogs {
		stem := newStem(c.Prefix, taken, func(stem string) bool {
			return exists(filepath.Join(dir, stem+".yaml")) || exists(filepath.Join(dir, "tools", stem+".json"))
		})
		c.file = "tools/" + stem + ".json"
		files = append(files, sources(stem+".yaml", addedHeader, true, c)...)
	}
	var all []compiler.Source
	for _, file := range files {
		all = append(all, compiler.Source{Path: filepath.Join(dir, file.Path), Data: file.Data})
	}
	for _, path := range policy.Files {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, compiler.Source{Path: path, Data: data})
	}
	for _, d := range compiler.Compile(all, compiler.Options{}).Diagnostics {
		if d.Severity == diag.Error {
			return nil, fmt.Errorf("the policy would not compile with the new tools: %s", d.Message)
		}
	}
	return files, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z0-9]+`) })

// safeStem makes a name that is safe for a file on every system, or else returns fallback.
func safeStem(name, fallback string) string {
	stem := cmp.Or(strings.Join(words().FindAllString(strings.ToLower(name), -1), "-"), fallback)
	return stem[:min(len(stem), 40)]
}

func newStem(prefix string, taken map[string]bool, isOnDisk func(string) bool) string {
	stem := safeStem(prefix, "server")
	for n := 2; taken[stem] || isOnDisk(stem); n++ {
		stem = fmt.Sprintf("%s-%d", safeStem(prefix, "server"), n)
	}
	taken[stem] = true
	return stem
}

func withTests(files []compiler.Source, prefix string) ([]compiler.Source, error) {
	result, err := compile(files)
	if err != nil {
		return nil, fmt.Errorf("the tools do not make a policy together: %w", err)
	}
	tests, err := testsFor(result.Bundle, prefix)
	return append(files, compiler.Source{Path: "tests.yaml", Data: tests}), err
}

// compile is as strict as "ctrlc check --strict".
func compile(files []compiler.Source) (*compiler.Result, error) {
	result := compiler.Compile(files, compiler.Options{})
	if faults := diag.Faults(result.Diagnostics); len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	return result, nil
}

const (
	addedHeader = `# What agents may do. A tool that is not listed in the policy is denied.
schema: ctrlc.policy/v1
`
	newHeader = addedHeader + `mode: enforce # "observe" runs every call, and records what it would have decided
`
	toolsHeader = `
tools: # each catalog gives its actions' arguments their types, and pins their descriptions
`
	actionsHeader = `
# Each tool needs approval until you write allow, deny or rules for it.
# The comments are the server's own claims, which nothing has checked.
actions:`
)

// sources returns a policy file and then its catalogs. It uses Go's quoting, all of whose escapes YAML has too.
func sources(path, header string, isBrief bool, catalogs ...Catalog) []compiler.Source {
	files := []compiler.Source{{Path: path}}
	policy := []byte(header + toolsHeader)
	for _, c := range catalogs {
		policy = fmt.Appendf(policy, "  - {prefix: %q, file: %s}\n", c.Prefix, c.file)
		files = append(files, compiler.Source{Path: c.file, Data: CatalogFile(c.Tools)})
	}
	policy = append(policy, actionsHeader...)
	for _, c := range catalogs {
		for i, t := range c.Tools {
			if i == 0 || !isBrief {
				policy = append(policy, '\n')
			}
			policy = t.appendAction(policy, c.Prefix, isBrief)
		}
		if c.Parts != nil && (c.Tools == nil || !isBrief) {
			policy = append(policy, '\n')
		}
		for _, part := range c.Parts {
			policy = fmt.Appendf(policy, "  %q: {decision: approve} # all its %ss\n", lang.MCPAction(c.Prefix, part), part)
		}
		if c.LeftOut != nil {
			policy = fmt.Appendf(policy, "\n# Left out of this file and the catalog, and so denied:\n# - %s\n", strings.Join(c.LeftOut, "\n# - "))
		}
	}
	files[0].Data = policy
	return files
}

func (t Tool) appendAction(policy []byte, prefix string, isBrief bool) []byte {
	if t.description != "" && !isBrief {
		policy = fmt.Appendf(policy, "  # %s\n", quote(t.description, 100))
	}
	after := ""
	if t.readOnly && isBrief {
		after = " # read-only"
	} else if t.readOnly {
		policy = append(policy, "  # The server says that this is read-only.\n"...)
	}
	return fmt.Appendf(policy, "  %q: {decision: approve}%s\n", prefix+"."+t.Name, after)
}

// quote keeps a server's text to one short line.
func quote(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return fmt.Sprintf("%q", text)
}
