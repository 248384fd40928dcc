package diag

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlc-policy/ctrlc/lang/codec"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// GitHub's code scanning keeps 5,000 results and 100 locations of each, and refuses more than 10 MB.
const (
	maxSARIFResults   = 5000
	maxSARIFLocations = 100
	maxSARIFBytes     = 9_000_000 // of results, which leaves room for the rules
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind  string            `json:"columnKind"`
	Newlines    []string          `json:"newlineSequences"`
	Results     []sarifResult     `json:"results"`
	Invocations []sarifInvocation `json:"invocations,omitzero"`
}

type sarifInvocation struct {
	IsSuccessful  bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Message sarifText `json:"message"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitzero"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	RuleIndex int             `json:"ruleIndex"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitzero"`
	Related   []sarifLocation `json:"relatedLocations,omitzero"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	ID       int `json:"id,omitzero"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Message *sarifText `json:"message,omitzero"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// WriteSARIF writes a SARIF 2.1.0 log on one line. Files are named relative to the directory
// root, and version is the tool's. Errors come first. The log stops at what GitHub accepts, and
// then says how many diagnostics it leaves out.
func WriteSARIF(w io.Writer, list []Diagnostic, root, version string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Newlines: []string{"\r\n", "\n", "\r"}}
	driver, names := sarifDriver{Name: "ctrlc", Version: version}, fileNames{root: root}
	list = slices.Clone(list)
	order := []Severity{Error, Warning, Notice}
	slices.SortStableFunc(list, func(a, b Diagnostic) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	var size int
	for _, d := range list[:min(len(list), maxSARIFResults)] {
		result := sarifResultOf(d, &names)
		if size += len(codec.AppendInOrder(nil, &result)); size > maxSARIFBytes {
			break
		}
		result.RuleIndex = slices.IndexFunc(driver.Rules, func(r sarifRule) bool { return r.ID == result.RuleID })
		if result.RuleIndex < 0 {
			result.RuleIndex, driver.Rules = len(driver.Rules), append(driver.Rules, sarifRuleOf(result.RuleID))
		}
		run.Results = append(run.Results, result)
	}
	if left := len(list) - len(run.Results); left > 0 {
		message := sarifText{fmt.Sprintf("%d more diagnostics are left out. Run ctrlc check to see them.", left)}
		run.Invocations = []sarifInvocation{{true, []sarifNotification{{message}}}}
	}
	run.Tool.Driver = driver
	_, err := w.Write(append(codec.AppendInOrder(nil, &sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}), '\n'))
	return err
}

func sarifResultOf(d Diagnostic, names *fileNames) sarifResult {
	result := sarifResult{RuleID: string(d.Code), Level: string(d.Severity), Message: sarifTextOf(names.describe(d))}
	if d.Severity == Notice {
		result.Level = "note"
	}
	if d.Span.File != nil {
		result.Locations = []sarifLocation{sarifLocationOf(d.Span, names.of(d.Span))}
	}
	for _, note := range d.Notes {
		if note.Span.File != nil && len(result.Locations)+len(result.Related) < maxSARIFLocations {
			related := sarifLocationOf(note.Span, names.of(note.Span))
			related.ID, related.Message = len(result.Related)+1, new(sarifTextOf(Printable(note.Message)))
			result.Related = append(result.Related, related)
		}
	}
	return result
}

// sarifRuleOf says only what holds for every use of a code. Advice depends on
// the case, so it goes with each result.
func sarifRuleOf(code string) sarifRule {
	title := strings.ReplaceAll(code, "-", " ")
	return sarifRule{
		ID:    code,
		Short: sarifText{title},
		Full:  sarifText{"A fault in a ctrlc policy: " + title + "."},
		Help:  sarifText{"Follow the help line of the message. ctrlc's docs/reference/diagnostics.md explains " + code + "."},
	}
}

// Doubled braces are not placeholders. SARIF has no escape that shows "[a](b)"
// as it is, so a space keeps it from being a link.
var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifTextOf(text string) sarifText { return sarifText{sarifEscapes.Replace(text)} }

func sarifLocationOf(s Span, name string) (l sarifLocation) {
	uri := url.URL{Path: name}
	if filepath.IsAbs(name) { // on another drive than the root
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(name, "/")
	}
	l.Physical.Artifact.URI = uri.String()
	region := &l.Physical.Region
	region.StartLine, region.StartColumn = s.Position()
	region.EndLine, region.EndColumn = s.endPosition()
	return l
}
