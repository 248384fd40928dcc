package shell

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// actionsOf lists the requests that a word in a role can lead to.
func actionsOf(role string) []string {
	switch role {
	case "read", "tree", "revision", "data", "copy", "cookie":
		return []string{ActionRead}
	case "write", "output", "remove":
		return []string{ActionWrite}
	case "edit", "move":
		return []string{ActionRead, ActionWrite}
	case "url", "remote", "repository", "module":
		return []string{ActionFetch}
	case "chart":
		return []string{ActionRead, ActionFetch}
	}
	return nil
}

// use adds the parts for one operand or value.
func (c *call) use(role string, w word) {
	actions := actionsOf(role)
	switch {
	case w.isFound && actions != nil && !slices.Contains(actions, ActionFetch):
		for _, name := range w.found {
			c.use(role, known(name))
		}
		return
	case !w.isKnown:
		if !c.has("inert") {
			c.doubt(notWorkedOut)
		}
		for _, action := range actions {
			c.someFile(action, c.text)
		}
		if w.likely != "" && actions != nil && !slices.Contains(actions, ActionFetch) {
			c.use(role, known(w.likely))
		}
		return
	}
	switch role {
	case "", "text", "pattern", "dir", "only", "skip", "own": // these are for other code to read
	case "read", "output":
		if role == "output" && c.has("away") { // the name is taken from another directory
			w = word{}
		}
		if w.text != "-" {
			c.touch(actions[0], w)
		}
	case "write", "edit":
		for _, action := range actions {
			c.touch(action, w)
		}
	case "tree", "copy", "remove", "move":
		for _, action := range actions {
			c.tree(action, w, role != "tree")
		}
	case "revision":
		c.revision(w.text)
	case "url":
		c.url(w.text)
	case "chart":
		c.chart(w.text)
	case "module": // go asks the module's own host for a version
		if strings.Contains(w.text, "@") {
			c.remote(strings.Replace(w.text, "@", "/@", 1))
		}
	case "remote":
		c.remote(w.text)
	case "repository": // anything but a remote's name or a web address may run a helper
		if !accepts("name", w.text) {
			c.url(w.text)
			c.use("{http://*,https://*}", w)
		}
	case "data":
		c.data(w.text)
	case "resource":
		prints := func(v value) bool { return strings.Contains(v.role, "yaml") && !inList("name,wide", v.word.text) }
		if strings.Contains(strings.ToLower(w.text), "secret") && slices.ContainsFunc(c.values, prints) {
			c.doubt("it would print a secret")
		}
	case "change":
		c.marks["change"] = true
	case "cookie": // without =, it is the name of a file
		if !strings.Contains(w.text, "=") {
			c.use("read", w)
		}
	case "method":
		c.marks["change"] = c.marks["change"] || !inList("GET,HEAD,OPTIONS,TRACE", w.text)
	default:
		if !accepts(role, w.text) {
			c.doubt(c.program + " is given " + shorten(w.text) + ", which is not known to be safe")
		}
	}
}

// accepts reports whether text is safe in a role that leads to no request.
func accepts(role, text string) bool {
	switch role {
	case "name": // not a path or an address
		return !strings.ContainsAny(text, ":/@") && !strings.HasPrefix(text, ".")
	case "number": // for the sed of BSD, the word after -l is the script
		return strings.Trim(text, "0123456789") == ""
	case "python": // uv runs a file of any other name
		minor, _ := strings.CutPrefix(text, "3.")
		return inList("python,python3", text) || len(minor) <= 2 && accepts("number", minor)
	case "package": // npm takes other text as a directory, an address or a git repository
		scope, name, isScoped := strings.Cut(strings.TrimPrefix(text, "@"), "/")
		return !strings.Contains(text, ":") && !strings.Contains("@"+text, "@.") && (!isScoped || text[0] == '@' && !strings.Contains(scope, "@") && !strings.Contains(name, "/"))
	case "literal": // curl reads a file for @name, and writes one for %output{name}
		return !strings.HasPrefix(text, "@") && !strings.Contains(text, "%output")
	case "hostless": // lsof looks up @host
		return !strings.Contains(text, "@")
	case "header":
		name, _, _ := strings.Cut(strings.ToLower(text), ":")
		return !strings.ContainsAny(text, "\r\n") && !strings.HasPrefix(name, "@") && name != "host" && !strings.Contains(name, "method")
	case "daemon": // any other is reached through ssh, or is another host
		u, err := url.Parse(text)
		return err == nil && (u.Scheme == "unix" || u.Scheme == "tcp" && inList("localhost,127.0.0.1", u.Hostname()))
	case "setting":
		return listed("@git-settings", strings.ToLower(text))
	case "format": // a signature is checked by running gpg
		return !hasAny(text, "%G", "%+G", "%-G", "% G", "signature")
	case "awk":
		return isSafeAwk(text)
	case "jq":
		return !hasWord(text, "import", "include", "modulemeta", "env", "ENV")
	case "yq": // it runs a file called x.yq, and takes an operand in place of an empty expression
		// It parses the \( ) in a string after it has replaced the escapes, which could spell any name.
		return text != "" && !strings.HasSuffix(text, ".yq") && !hasAny(text, "load", "env", "eval", "system", `\`) && !hasWord(text, "ENV", "import", "include", "modulemeta")
	}
	choices, isList := strings.CutPrefix(role, "{")
	return isList && oneOf(strings.Split(strings.TrimSuffix(choices, "}"), ","), text)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 60 {
		text = string(runes[:60]) + "..."
	}
	return "`" + text + "`"
}

func (c *call) touch(action string, w word) {
	if c.late() || !c.file(action, c.text, w, c.dir) {
		c.someFile(action, c.text)
		c.doubt("a file cannot be worked out")
	}
}

// tree adds a part for a file, or for a directory and what is in it.
func (c *call) tree(action string, w word, withLinks bool) {
	if w.text == "-" && !withLinks {
		return
	}
	c.touch(action, w)
	root, ok := resolve(within(c.dir, w.text))
	if !ok || !isDir(root) && !c.elsewhere {
		return
	}
	wk := c.newWalk()
	wk.listsAll = withLinks
	ok = wk.from(root)
	for _, name := range wk.found {
		c.path(action, c.text, name)
	}
	if !ok {
		c.doubt(w.text + " cannot be listed within the limits")
		c.someFile(action, c.text)
	}
}

func (c *call) newWalk() *walk {
	w := &walk{
		reader: c.reader, followsLinks: c.has("follow"), hiddenFiles: c.has("types"),
		usesIgnores: c.has("ignores") && !c.has("all"), skipsHidden: c.has("visible") && !c.has("hidden") && !c.has("all"),
	}
	if c.has("tracked") {
		w.skipDirs = []string{".git"}
	}
	for _, glob := range c.valuesOf("skip") {
		if isSimple(glob.text) {
			w.skipDirs = append(w.skipDirs, glob.text)
		}
	}
	for _, glob := range c.valuesOf("only") {
		switch {
		case c.has("unfiltered"):
			w.only = []string{"*"}
		case c.has("visible") && strings.HasPrefix(glob.text, "!"): // leaves files out
			if name, isAnywhere := strings.CutPrefix(glob.text[1:], "**/"); (isAnywhere || isSimple(name)) && isSimple(strings.ReplaceAll(name, "/", "")) && !w.followsLinks {
				w.skipEnds = append(w.skipEnds, "/"+name)
			}
		case c.has("visible"): // a later glob overrides an earlier one
			w.only, w.skipEnds = append(w.only, namesOf(glob.text)...), nil
		case isSimple(glob.text) && !c.has("excludes"):
			w.only = append(w.only, glob.text)
		default:
			w.only = append(w.only, "*")
		}
	}
	return w
}

// namesOf returns simple globs for the name of any file that one of rg's globs matches.
func namesOf(glob string) []string {
	start, rest, hasChoices := strings.Cut(glob, "{")
	choices, end, isClosed := strings.Cut(rest, "}")
	var names []string
	for choice := range strings.SplitSeq(choices, ",") {
		whole := start + choice + end
		name := path.Base(whole)
		// rg drops a glob that is empty or a comment, and so searches everything.
		if hasChoices != isClosed || whole == "" || !isSimple(name) || strings.ContainsAny(whole, `\[{}#`) {
			return []string{"*"}
		}
		names = append(names, name)
	}
	return names
}

// revision reads an operand of git, which may be a file, or name one as in HEAD:.env.
func (c *call) revision(text string) {
	if at := strings.LastIndexByte(text, ':'); at >= 0 && !exists(within(c.dir, text)) {
		dir := c.dir
		if !strings.HasPrefix(text[at+1:], ".") || !strings.Contains(text[at+1:], "/") {
			dir, _ = repositoryOf(dir)
		}
		if !c.file(ActionRead, c.text, known(text[at+1:]), dir) {
			c.doubt("a file cannot be worked out")
		}
		return
	}
	name, _ := resolve(within(c.dir, text))
	switch {
	case c.has("plain"):
		c.tree(ActionRead, known(text), false)
	case name == "" || exists(name) || c.has("dashes"):
		c.touch(ActionRead, known(text))
	}
}

// chart reads a local tree or a remote name. kubectl and helm take a list of them as CSV.
func (c *call) chart(text string) {
	switch {
	case strings.ContainsAny(text, `,"`):
		c.doubt(shorten(text) + " may be a list of files")
		c.someFile(ActionRead, c.text)
		c.someFile(ActionFetch, c.text)
	case c.dir == "" && !strings.Contains(text, "://") || exists(within(c.dir, text)):
		c.tree(ActionRead, known(text), false)
	default:
		c.remote(text)
	}
}

// data reads a body for curl or gh, where @name and <name stand for a file's contents.
func (c *call) data(text string) {
	name, content, _ := strings.Cut(text, "=")
	_, file, isFile := strings.Cut(name, "@")
	if !isFile && (strings.HasPrefix(content, "@") || strings.HasPrefix(content, "<")) {
		file, isFile = content[1:], true
	}
	if isFile {
		file, _, _ = strings.Cut(file, ";")
		c.use("read", known(strings.Trim(file, `"`)))
	}
}

func (c *call) url(text string) {
	if name, ok := strings.CutPrefix(text, "file://"); ok {
		c.doubt("a file: URL is not understood")
		name, err := url.PathUnescape(name)
		c.touch(ActionRead, word{text: name, isKnown: err == nil && path.IsAbs(name) && !strings.ContainsAny(name, "{[?#")})
		return
	}
	if name, ok := strings.CutPrefix(text, "@"); ok { // curl --url reads addresses from the file
		c.doubt("the addresses are in a file")
		c.use("read", known(name))
		c.someFile(ActionFetch, c.text)
		return
	}
	// Without a scheme, curl guesses one from the host's name, and wget takes host:path for FTP.
	host, _, _ := strings.Cut(strings.ToLower(text), "/")
	if !strings.Contains(text, "://") && !strings.HasSuffix(host, ":") && !oneOf(strings.Fields("ftp.* dict.* ldap.* imap.* smtp.* pop3.*"), host) {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	isPattern := c.has("globs") && !c.has("noglobs") && strings.ContainsAny(text, "{[")
	if err != nil || !inList("http,https,ftp,ftps", u.Scheme) || u.Host == "" || isPattern || strings.ContainsAny(text, `\ `) {
		c.doubt(shorten(text) + " is not a plain web address")
		c.someFile(ActionFetch, c.text)
		return
	}
	// curl copies these into the request, where a line break could start a second one.
	if slices.ContainsFunc(c.values, func(v value) bool { return inList(",cookie", v.role) && strings.ContainsAny(v.word.text, "\r\n") }) {
		c.doubt("the value of an option has a line break")
	}
	c.add(ActionFetch, c.text, "", map[string]any{"url": text})
	if c.marks["save"] || c.has("save") && !c.has("dry") {
		c.use("output", known("./"+path.Base("index.html/"+u.Path[strings.LastIndexByte(u.Path, '/')+1:])))
	}
}

// remote reads a name on the program's usual service, unless it names another host.
func (c *call) remote(text string) {
	first, _, hasPath := strings.Cut(text, "/")
	switch {
	case strings.Contains(text, "://"):
		c.url(text)
	case strings.HasPrefix(text, "//") || strings.Contains(first, "@") && strings.Contains(first, ":"):
		c.doubt(shorten(text) + " is not a plain web address")
	case hasPath && strings.Contains(strings.Trim(first, "."), ".") && !strings.ContainsAny(first, "?= "):
		c.url("https://" + text)
	}
}
