package diag

import (
	"fmt"
	"sort"
	"sync"
	"unicode/utf8"
)

// File is a source file's name and text. Lines are found only when asked for.
type File struct {
	Name string
	Text string

	indexed    sync.Once
	lineStarts []int
	// The offset of every stride-th character, so that columns are cheap even in
	// a file that is one long line.
	strides []int
}

const stride = 256

func (f *File) index() {
	f.indexed.Do(func() {
		f.lineStarts = []int{0}
		characters := 0
		for offset, r := range f.Text {
			if characters%stride == 0 {
				f.strides = append(f.strides, offset)
			}
			characters++
			if r == '\n' || r == '\r' && (offset+1 == len(f.Text) || f.Text[offset+1] != '\n') {
				f.lineStarts = append(f.lineStarts, offset+1)
			}
		}
		f.strides = append(f.strides, len(f.Text))
	})
}

// charactersBefore counts the characters before a byte offset.
func (f *File) charactersBefore(offset int) int {
	i := max(sort.SearchInts(f.strides, offset)-1, 0)
	return i*stride + utf8.RuneCountInString(f.Text[f.strides[i]:offset])
}

// Offset returns the byte offset of a line and column, both counted from 1 and
// the column in characters.
func (f *File) Offset(line, column int) int {
	f.index()
	if line > len(f.lineStarts) {
		return len(f.Text)
	}
	character := f.charactersBefore(f.lineStarts[max(line, 1)-1]) + max(column, 1) - 1
	offset := f.strides[min(character/stride, len(f.strides)-1)]
	for range character % stride {
		_, size := utf8.DecodeRuneInString(f.Text[offset:])
		offset += size
	}
	return offset
}

// Span is a range of bytes in a file. The zero Span is nowhere.
type Span struct {
	File       *File
	Start, End int
}

// FileName returns the name of the span's file.
func (s Span) FileName() string {
	if s.File == nil {
		return ""
	}
	return s.File.Name
}

// Position returns the line and column where the span starts, both counted from
// 1 and the column in characters.
func (s Span) Position() (line, column int) {
	if s.File == nil {
		return 0, 0
	}
	s.File.index()
	line = sort.SearchInts(s.File.lineStarts, s.Start+1)
	return line, s.File.charactersBefore(s.Start) - s.File.charactersBefore(s.File.lineStarts[line-1]) + 1
}

// endPosition returns the line and column just after the span.
func (s Span) endPosition() (line, column int) { return Span{s.File, s.End, s.End}.Position() }

// String returns file:line:column.
func (s Span) String() string {
	line, column := s.Position()
	return fmt.Sprintf("%s:%d:%d", s.FileName(), line, column)
}
