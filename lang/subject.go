package lang

import (
	"errors"
	"strings"
)

// ParseSubject reads AGENT or AGENT/USER. The first slash parts them, so only a
// user may hold one. It does not check either as a pattern.
func ParseSubject(text string) (Subject, error) {
	agent, user, hasUser := strings.Cut(text, "/")
	if agent == "" || hasUser && (user == "" || user[0] == '/') {
		return Subject{}, errors.New("write AGENT or AGENT/USER, with neither empty")
	}
	return Subject{Agent: agent, User: user}, nil
}
