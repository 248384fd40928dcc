package install

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/clientconfig"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/gatestore"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/jsonfile"
	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/mcp"
)

const (
	entryName    = "ctrlc"
	defaultAgent = "assistant"
	clientsDir   = "clients"
)

// Gateway says how a client is to start the gateway. Its paths are absolute.
type Gateway struct {
	Program, Bundle string
	// Remote, in place of Bundle, is --gate or --bundle oci://REF, and the flags that go with it.
	Remote []string
	// StateDir is where a new installation gets its directory.
	StateDir string
	// Flags are its other flags. If they are nil, it keeps those that it has.
	Flags []string
	// Leave names the servers that stay outside it.
	Leave []string
}

// Installation is a planned change that puts a gateway in.
type Installation struct {
	Change
	// Args are the gateway's arguments, from its first flag.
	Args []string
	// Servers names those behind it that are turned on.
	Servers []string
	// Notes say what it does not take over.
	Notes []string
}

// Plan moves each server in the client's file behind the gateway. If there is
// one already, it is brought up to date, and is given the servers added since.
func Plan(path string, g Gateway) (*Installation, error) {
	client, err := clientconfig.Read(path)
	if err != nil {
		return nil, err
	} else if filepath.Base(path) == clientconfig.MovedName {
		return nil, fmt.Errorf("%s is the gateway's own file; name the client's, %s", path, client.Origin)
	}
	entry, earlier, err := client.Installed()
	if err != nil {
		return nil, err
	}
	in := &Installation{Notes: client.Notes}
	moved, err := in.destination(client, earlier, g.StateDir)
	if err != nil {
		return nil, err
	}
	gateway, err := in.move(client, moved, entry, g.Leave)
	if err != nil {
		return nil, err
	}
	behind, err := reread(moved)
	if err == nil {
		err = in.check(behind)
	}
	if err == nil {
		err = in.configure(client, gateway, entry, behind, g)
	}
	if err != nil {
		return nil, err
	}
	if in.isNew {
		in.created = []safefile.File{{Path: moved.Path, Data: moved.Bytes(), Permissions: 0o600}}
	} else if err := in.edit(moved.File); err != nil {
		return nil, err
	}
	return in, in.edit(client.File)
}

func reread(f *clientconfig.File) (*clientconfig.File, error) { return parse(f.Path, f.Bytes()) }

func parse(path string, data []byte) (*clientconfig.File, error) {
	parsed, err := jsonfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	return clientconfig.From(parsed)
}

// destination returns the file for the servers. A configuration that was copied from
// another client gets its own, and so does one from which the gateway was deleted by hand.
func (in *Installation) destination(client, earlier *clientconfig.File, stateDir string) (*clientconfig.File, error) {
	if earlier != nil && earlier.Origin == client.Origin {
		in.dir = filepath.Dir(earlier.Path)
		return earlier, nil
	} else if stateDir == "" {
		return nil, errors.New("there is no home directory to keep the servers and the backup in; set XDG_STATE_HOME")
	}
	in.dir, in.isNew = filepath.Join(stateDir, clientsDir, strings.ToLower(rand.Text()[:8])), true
	text := fmt.Appendf(nil, "{\n  \"ctrlc\": {\"from\": %s},\n  %q: {\n  }\n}\n", []byte(hujson.String(client.Origin)), filepath.Base(client.Pointer))
	moved, err := parse(filepath.Join(in.dir, clientconfig.MovedName), text)
	if err == nil && earlier != nil {
		jsonfile.SetMembers(moved.Servers, earlier.Servers.Members)
	}
	return moved, err
}

// move returns the gateway's entry, which is new and empty if entry is nil.
func (in *Installation) move(client, moved *clientconfig.File, entry *clientconfig.Entry, leave []string) (*hujson.Object, error) {
	for _, name := range leave {
		if !slices.ContainsFunc(client.Entries, func(e *clientconfig.Entry) bool { return e.Name == name }) {
			return nil, fmt.Errorf("--leave: %s has no server %q", client.Path, name)
		}
	}
	var staying []hujson.ObjectMember
	behind, name := slices.Clone(moved.Servers.Members), entryName
	for i, e := range client.Entries {
		member := client.Servers.Members[i]
		switch {
		case e == entry:
			name = e.Name
		case !client.Allows(e.Name):
			in.show("  %q stays, since the client's settings turn it off", e.Name)
		case e.IsGateway():
			in.show("  %q stays, since it is a gateway already", e.Name)
		case slices.Contains(leave, e.Name):
			in.show("  %q stays, and is NOT guarded", e.Name)
		default:
			if err := in.checkServer(e); err != nil {
				return nil, fmt.Errorf("%w; correct that, or keep it outside the gateway with --leave %s", err, gatestore.ShellWord(e.Name))
			}
			if at := indexOf(behind, e.Name); at >= 0 {
				behind[at] = member
				in.show("- %q moves behind the gateway, in place of the server of that name", e.Name)
			} else {
				behind = append(behind, member)
				in.show("- %q moves behind the gateway", e.Name)
			}
			continue
		}
		staying = append(staying, member)
	}
	if !client.Allows(name) {
		return nil, fmt.Errorf("the client would not start the gateway; in %s, add %q to the servers that are allowed, and do not exclude it", client.Path, name)
	}
	if entry == nil {
		if indexOf(staying, name) >= 0 {
			return nil, fmt.Errorf("%s has a server named %q that must stay; rename it", client.Path, name)
		}
		added, err := client.NewMember(depthOf(client), name, struct{}{})
		if err != nil {
			return nil, err
		}
		added.Value.Value.(*hujson.Object).AfterExtra = added.Name.BeforeExtra
		staying = append(staying, added)
	}
	jsonfile.SetMembers(client.Servers, staying)
	jsonfile.SetMembers(moved.Servers, behind)
	return staying[indexOf(staying, name)].Value.Value.(*hujson.Object), nil
}

// checkServer returns the reason that a gateway could not run a server. A variable that is
// not set here is no reason, since the client may supply it.
func (in *Installation) checkServer(e *clientconfig.Entry) error {
	if e.Disabled {
		return nil
	} else if e.Note != "" {
		in.Notes = append(in.Notes, e.Note)
	}
	_, _, err := e.Server()
	if errors.Is(err, clientconfig.ErrUnset) {
		in.Notes = append(in.Notes, err.Error()+"; the server will start only if the client has a value")
		return nil
	}
	return err
}

func depthOf(client *clientconfig.File) int { return strings.Count(client.Pointer, "/") }

func indexOf(members []hujson.ObjectMember, name string) int {
	return slices.IndexFunc(members, func(m hujson.ObjectMember) bool { return jsonfile.Name(m) == name })
}

// check makes sure that the gateway will have servers, and that it can tell them apart.
func (in *Installation) check(behind *clientconfig.File) error {
	var config mcp.Config
	for _, e := range behind.Entries {
		if !e.Disabled {
			in.Servers, config.Servers = append(in.Servers, e.Name), append(config.Servers, mcp.Server{Name: e.Name, Command: []string{"unused"}})
		}
	}
	if in.Servers == nil {
		return fmt.Errorf("%s has no server to put behind a gateway", behind.Origin)
	}
	return config.Check()
}

// configure fills in the gateway's entry, and keeps what the user has added to it.
func (in *Installation) configure(client *clientconfig.File, gateway *hujson.Object, entry *clientconfig.Entry, behind *clientconfig.File, g Gateway) (err error) {
	for _, path := range append([]string{g.Program, g.Bundle, behind.Path}, g.Remote...) {
		if client.Expands(path) {
			return fmt.Errorf("the client would take a part of the path %s for a variable", path)
		}
	}
	flags, source := g.Flags, g.Remote
	if entry != nil {
		kept, err := KeptFlags(without(entry.Args()[1:], "--config"), source)
		if err != nil {
			return err
		} else if flags == nil {
			flags = kept
		}
		for _, arg := range kept {
			if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") && !hasFlag(flags, flag) && !hasFlag(source, flag) &&
				(flag != "--as" || !slices.Contains(kept, defaultAgent)) {
				in.show("- %s, which was not given again", flag)
			}
		}
	}
	if source == nil {
		source = []string{"--bundle", g.Bundle}
	}
	if !hasFlag(source, "--gate") && !hasFlag(flags, "--as") {
		flags = append([]string{"--as", defaultAgent}, flags...)
	}
	in.Args = slices.Concat(source, []string{"--config", behind.Path}, flags)

	before, depth := hujson.Value{Value: gateway}.Clone(), depthOf(client)+1
	set := func(object *hujson.Object, depth int, name string, v any) {
		err = errors.Join(err, client.Set(object, depth, name, v))
	}
	if client.Pointer != "/mcpServers" { // VS Code asks for it
		set(gateway, depth, "type", "stdio")
	}
	set(gateway, depth, "command", g.Program)
	set(gateway, depth, "args", append([]string{"gateway"}, in.Args...))
	forwarded := behind.Forwarded()
	names := slices.Sorted(maps.Keys(forwarded))
	if at := indexOf(gateway.Members, "env"); at >= 0 && gateway.Members[at].Value.Value.Kind() == '{' {
		env := gateway.Members[at].Value.Value.(*hujson.Object)
		jsonfile.SetMembers(env, slices.DeleteFunc(slices.Clone(env.Members), func(m hujson.ObjectMember) bool {
			return strings.HasPrefix(jsonfile.Name(m), clientconfig.ForwardPrefix) && forwarded[jsonfile.Name(m)] == ""
		}))
		has := map[string]bool{}
		for _, m := range env.Members {
			has[jsonfile.Name(m)] = true
		}
		for _, name := range names {
			if !has[name] {
				set(env, depth+1, name, forwarded[name])
			}
		}
	} else if len(forwarded) > 0 {
		set(gateway, depth, "env", forwarded)
	}
	if !jsonfile.Equal(before, hujson.Value{Value: gateway}) {
		in.showGateway(g.Program, names)
	}
	return err
}

func (in *Installation) showGateway(program string, variables []string) {
	command := gatestore.ShellWord(program) + " gateway"
	for _, arg := range in.Args {
		command += " " + gatestore.ShellWord(gatestore.Redact(arg))
	}
	in.show("+ %s", command)
	for _, name := range variables {
		in.show("+   with %s, for the client to fill in", name)
	}
}

// Clients returns the configurations in which a gateway is installed with a bundle, whose path is absolute.
func Clients(stateDir, bundle string) (paths []string) {
	dirs, _ := os.ReadDir(filepath.Join(stateDir, clientsDir)) // without it, there are none
	for _, dir := range dirs {
		// What cannot be read is left from an installation that no longer exists.
		if moved, err := clientconfig.Read(filepath.Join(stateDir, clientsDir, dir.Name(), clientconfig.MovedName)); err != nil {
			continue
		} else if client, err := clientconfig.Read(moved.Origin); err != nil {
			continue
		} else if entry, current, _ := client.Installed(); entry != nil && current.Path == moved.Path && entry.GatewayFlag("--bundle") == bundle {
			paths = append(paths, moved.Origin)
		}
	}
	return paths
}
