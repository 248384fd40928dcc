package install

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/jsonfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/shell"
)

// Hooks is the settings file that holds a coding agent's hooks.
type Hooks struct {
	// Path is absolute. The file need not exist.
	Path string
	// Dir is this installation's, in the state directory. It need not exist.
	Dir string
	// Args are those that the installed hook has after its client's name, or nil.
	Args []string
	// Next says what the user must do before the client runs the hook.
	Next string

	name   string
	client *hookClient
	file   *jsonfile.File
	isNew  bool
}

// ReadHooks reads a client's settings for the user, or for the project in the working directory.
func ReadHooks(client string, forUser bool, stateDir string) (*Hooks, error) {
	if stateDir == "" {
		return nil, errors.New("there is no home directory to keep the backup in; set XDG_STATE_HOME")
	}
	h := &Hooks{name: client, client: hookClients[client], Next: hookClients[client].next}
	var err error
	if h.Path, err = h.client.settingsPath(forUser); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(h.Path))
	h.Dir = filepath.Join(stateDir, clientsDir, fmt.Sprintf("%s-%x", client, sum[:4]))
	if h.file, err = jsonfile.Read(h.Path); errors.Is(err, fs.ErrNotExist) {
		h.isNew = true
		h.file, err = jsonfile.Parse(h.Path, []byte("{\n}\n"))
	}
	if err != nil {
		return nil, err
	}
	if hooks := h.file.Root.Find("/hooks"); hooks != nil {
		for v := range hooks.All() {
			if args := h.argsOf(v); args != nil {
				h.Args = args
			}
		}
	}
	return h, nil
}

// BundlePath returns the installed hook's bundle, or a place for one. In the project, it would
// stop every search, since no call may read ctrlc's own files.
func (h *Hooks) BundlePath() string {
	if h.Args != nil && filepath.IsAbs(h.Args[1]) {
		return h.Args[1]
	}
	return filepath.Join(h.Dir, "policy.bundle")
}

// argsOf returns nil unless v is a handler that runs this client's hook, under whatever name the program has.
func (h *Hooks) argsOf(v *hujson.Value) []string {
	words := h.wordsOf(v)
	if len(words) < 5 || words[1] != "hook" || words[2] != h.name || words[3] != "--bundle" && words[3] != "--gate" {
		return nil
	}
	return words[3:]
}

// wordsOf returns the program and the arguments of a handler that may run the hook.
func (h *Hooks) wordsOf(v *hujson.Value) (words []string) {
	var script string
	for _, pointer := range []string{"/command", "/bash", "/powershell"} {
		text, _ := jsonfile.Text(v.Find(pointer))
		script = cmp.Or(script, text)
	}
	if args := v.Find("/args"); args != nil && args.Value.Kind() == '[' {
		for _, arg := range args.Value.(*hujson.Array).Elements {
			text, _ := jsonfile.Text(&arg)
			words = append(words, text)
		}
		return append([]string{script}, words...)
	}
	if !strings.Contains(script, " hook "+h.name+" ") {
		return powerShellWords(script)
	}
	for _, part := range shell.Read(script, shell.Env{}) {
		if args, _ := part.Request.Arguments["args"].([]any); len(args) > 0 && args[0] == "hook" {
			words = []string{fmt.Sprint(part.Request.Arguments["program"])}
			for _, arg := range args {
				words = append(words, fmt.Sprint(arg))
			}
		}
	}
	return words
}

// isWindows is a variable for tests.
var isWindows = runtime.GOOS == "windows"

func newCommand(words []string) (c command, err error) {
	if c = (command{words: words, isWindows: isWindows}); isWindows {
		c.script, err = powerShellCommand(words)
		return c, err
	}
	for _, word := range words {
		c.script += gatestore.ShellWord(word) + " "
	}
	c.script += "|| exit 2" // at any other status, as when the program is gone, a client may run the tool
	return c, nil
}

// Install plans for the client to run program's hook with args, which start with --bundle or --gate.
func (h *Hooks) Install(program string, args []string) (*Change, error) {
	if v := h.file.Root.Find(h.client.offSwitch); h.client.offSwitch != "" && v != nil && jsonfile.Equal(*v, hujson.Value{Value: hujson.Literal(h.client.off)}) {
		return nil, h.file.Errorf(v, "this setting turns every hook off")
	}
	command, err := newCommand(append([]string{program, "hook", h.name}, args...))
	if err != nil {
		return nil, err
	}
	root, entry := h.file.Root.Value.(*hujson.Object), h.client.entry(command)
	if h.client.isVersioned && h.file.Root.Find("/version") == nil {
		err = h.file.Set(root, 0, "version", 1)
	}
	if err == nil && h.file.Root.Find("/hooks") == nil {
		err = h.file.Set(root, 0, "hooks", object{h.client.events[0]: []object{entry}})
	}
	if err != nil {
		return nil, err
	}
	change, err := h.plan(h.client.events, entry)
	if err == nil && !change.IsEmpty() {
		change.show("+ on %s: %s", strings.Join(h.client.events, ", "), command.script)
	}
	return change, err
}

// Uninstall plans to take the hook out, and to leave the user's own.
func (h *Hooks) Uninstall() (*Change, error) {
	if h.Args == nil {
		return new(Change), nil
	}
	change, err := h.plan(nil, nil)
	if err == nil {
		change.show("- ctrlc hook %s", h.name)
	}
	return change, err
}

// plan leaves the hook on exactly these events.
func (h *Hooks) plan(events []string, entry object) (*Change, error) {
	rootMembers, err := h.file.Members(&h.file.Root)
	if err != nil {
		return nil, err
	}
	found := h.file.Root.Find("/hooks")
	members, err := h.file.Members(found)
	if err != nil {
		return nil, err
	}
	fresh, err := h.file.NewMember(1, "", []object{entry})
	if err != nil {
		return nil, err
	}
	hooks, missing := found.Value.(*hujson.Object), slices.Clone(events)
	var kept []hujson.ObjectMember
	for _, m := range members {
		list, isList := m.Value.Value.(*hujson.Array)
		i := slices.Index(missing, jsonfile.Name(m))
		switch {
		case i >= 0 && !isList:
			return nil, h.file.Errorf(&m.Value, "this must be a list")
		case i >= 0:
			missing = slices.Delete(missing, i, i+1)
			h.leaveOnly(list, fresh.Value.Value.(*hujson.Array).Elements[0].Clone())
		case isList && h.remove(list):
			continue
		}
		kept = append(kept, m)
	}
	jsonfile.SetMembers(hooks, kept)
	for _, event := range missing {
		if err := h.file.Set(hooks, 1, event, []object{entry}); err != nil {
			return nil, err
		}
	}
	if len(hooks.Members) == 0 && !h.client.isVersioned { // the others' files need the key
		jsonfile.SetMembers(h.file.Root.Value.(*hujson.Object), slices.DeleteFunc(slices.Clone(rootMembers), func(m hujson.ObjectMember) bool { return jsonfile.Name(m) == "hooks" }))
	}
	change := &Change{dir: h.Dir}
	if h.isNew {
		change.created = []safefile.File{{Path: h.Path, Data: h.file.Bytes(), Permissions: 0o666}}
		return change, nil
	}
	return change, change.edit(h.file)
}

// leaveOnly makes entry the one item of a list that runs the hook.
func (h *Hooks) leaveOnly(list *hujson.Array, entry hujson.Value) {
	var running []hujson.Value
	for _, item := range list.Elements {
		for v := range item.All() {
			if h.argsOf(v) != nil {
				running = append(running, item)
			}
		}
	}
	if len(running) != 1 || !jsonfile.Equal(running[0], entry) {
		h.remove(list)
		setElements(list, append(slices.Clone(list.Elements), entry))
	}
}

// remove takes the hook out of a list of handlers or of groups, and reports whether that has emptied it.
func (h *Hooks) remove(list *hujson.Array) bool {
	before := len(list.Elements)
	setElements(list, slices.DeleteFunc(slices.Clone(list.Elements), func(item hujson.Value) bool {
		if group := item.Find("/hooks"); group != nil && group.Value.Kind() == '[' {
			return h.remove(group.Value.(*hujson.Array))
		}
		return h.argsOf(&item) != nil
	}))
	return before > 0 && len(list.Elements) == 0
}

// setElements is [jsonfile.SetMembers] for a list.
func setElements(list *hujson.Array, elements []hujson.Value) {
	asMembers := func(values []hujson.Value) (members []hujson.ObjectMember) {
		for _, v := range values {
			members = append(members, hujson.ObjectMember{Value: v})
		}
		return members
	}
	object := &hujson.Object{Members: asMembers(list.Elements), AfterExtra: list.AfterExtra}
	jsonfile.SetMembers(object, asMembers(elements))
	list.Elements, list.AfterExtra = nil, object.AfterExtra
	for _, m := range object.Members {
		list.Elements = append(list.Elements, m.Value)
	}
}
