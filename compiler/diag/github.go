package diag

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes each diagnostic as the GitHub Actions command that makes an
// annotation. Files are named relative to the directory root.
func WriteGitHub(w io.Writer, list []Diagnostic, root string) error {
	out, names := bufio.NewWriter(w), fileNames{root: root}
	for _, d := range list {
		fmt.Fprintf(out, "::%s ", d.Severity)
		if d.Span.File != nil {
			line, column := d.Span.Position()
			endLine, endColumn := d.Span.endPosition()
			fmt.Fprintf(out, "file=%s,line=%d,endLine=%d,", githubProperty.Replace(Printable(names.of(d.Span))), line, endLine)
			if line == endLine { // an annotation over several lines has no columns
				fmt.Fprintf(out, "col=%d,endColumn=%d,", column, max(endColumn-1, column))
			}
		}
		fmt.Fprintf(out, "title=%s::%s\n", githubProperty.Replace(string(d.Code)), githubMessage.Replace(names.describe(d)))
	}
	return out.Flush()
}
