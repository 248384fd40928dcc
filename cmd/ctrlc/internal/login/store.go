// Package login gets OAuth tokens for a person, keeps them in private files, and renews them.
package login

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/oauth2"

	"github.com/ctrlc-policy/ctrlc/cmd/ctrlc/internal/safefile"
	"github.com/ctrlc-policy/ctrlc/runtime/identity"
)

// Login is the tokens for one server, and what is needed to renew them. It does not depend on
// the flow that got them.
type Login struct {
	// Resource is the resource indicator (RFC 8707) that the tokens were asked for with.
	Resource     string           `json:"resource,omitzero"`
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitzero"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style,omitzero"`

	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitzero"`
	RenewAt      time.Time `json:"renew_at,omitzero"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
}

// newLogin returns the login of a flow that has ended with a token.
func newLogin(config *oauth2.Config, resource string, token *oauth2.Token) *Login {
	l := &Login{Resource: resource, TokenURL: config.Endpoint.TokenURL, ClientID: config.ClientID, ClientSecret: config.ClientSecret, AuthStyle: config.Endpoint.AuthStyle}
	if l.ClientSecret == "" {
		l.AuthStyle = oauth2.AuthStyleInParams
	}
	l.setToken(token)
	return l
}

func (l *Login) setToken(token *oauth2.Token) {
	l.AccessToken, l.RefreshToken, l.ExpiresAt, l.RenewAt = token.AccessToken, token.RefreshToken, token.Expiry, time.Time{}
	if !token.Expiry.IsZero() {
		l.RenewAt = token.Expiry.Add(-min(time.Minute, time.Until(token.Expiry)/4))
	}
}

// saved is a file's content.
type saved struct {
	URL string `json:"url"`
	Login
}

// File is where the login for one URL is kept. No other URL's tokens are ever read from it.
type File struct {
	url   string
	paths []string
}

// FileFor takes the directories that may hold logins, the preferred one first. It refuses a
// URL to which no token may be sent, and its error does not quote that.
func FileFor(dirs []string, address string) (*File, error) {
	u, err := url.Parse(address)
	if err != nil || !isProtected(u) || u.User != nil {
		return nil, errors.New("a login needs an https:// URL or a loopback address, with no user or password in it")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	if u.Path == "" {
		u.Path = "/"
	}
	f := &File{url: u.String()}
	for _, dir := range dirs {
		f.paths = append(f.paths, filepath.Join(dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(f.url)))))
	}
	return f, nil
}

// FileForGate keeps a gate's login under its API's path, so that no MCP server at its URL is sent the token.
// An approver's is apart from that of the same person's agents, which must never hold that role.
func FileForGate(dirs []string, address string, isApprover bool) (*File, error) {
	if address = strings.TrimRight(address, "/") + "/gate/v1"; isApprover {
		address += "/approvals"
	}
	return FileFor(dirs, address)
}

func isProtected(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && identity.IsLoopback(u.Host)
}

// existing returns the paths that have a file. A directory that cannot be reached has none,
// since a service may have no home.
func (f *File) existing() (paths []string) {
	for _, path := range f.paths {
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// read returns nil if there is no file.
func (f *File) read(path string) (*Login, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var s saved
	if json.Unmarshal(data, &s) != nil || s.URL != f.url { // the parser's error could quote a token
		return nil, fmt.Errorf("the saved login %s is damaged, or is another server's; log in again", path)
	}
	return &s.Login, nil
}

func (f *File) write(path string, l *Login) error {
	data, err := json.Marshal(saved{f.url, *l})
	if err != nil {
		return err
	}
	return safefile.ReplacePrivate(path, append(data, '\n'))
}

// locked runs work while no other process changes the file.
func locked(path string, work func() error) error {
	lock, err := lockedfile.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// Save replaces the login, in the first directory that can be written.
func (f *File) Save(l *Login) error {
	err := errors.New("there is no home directory; set XDG_STATE_HOME")
	for _, path := range f.paths {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = locked(path, func() error { return f.write(path, l) })
		}
		if _, absent := os.Lstat(path); err == nil || absent == nil { // an old login here would hide one saved further on
			break
		}
	}
	if err != nil {
		return fmt.Errorf("the login cannot be saved: %w", err)
	}
	return nil
}

// Delete reports whether there was a login.
func (f *File) Delete() (bool, error) {
	paths := f.existing()
	for _, path := range paths {
		if err := locked(path, func() error { return os.Remove(path) }); err != nil {
			return true, err
		}
	}
	return paths != nil, nil
}
