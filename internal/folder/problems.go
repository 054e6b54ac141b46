package folder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"transport/internal/entity"
)

// mostProblems is how many are listed. Reading stops at the next.
const mostProblems = 50

// place is a line of a file. The line is 0 for the whole file.
type place struct {
	path string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.path
	}
	return fmt.Sprintf("%s, line %d", p.path, p.line)
}

type problem struct {
	place
	text string
}

// problems collects the mistakes in a folder.
type problems struct {
	// path is that of the file which is being read.
	path string
	list []problem
}

func (p *problems) add(line int, format string, args ...any) {
	p.keep(problem{place: place{path: p.path, line: line}, text: fmt.Sprintf(format, args...)})
}

func (p *problems) addAll(other *problems) {
	for _, found := range other.list {
		p.keep(found)
	}
}

func (p *problems) keep(found problem) {
	if !p.isFull() {
		p.list = append(p.list, found)
	}
}

func (p *problems) count() int { return len(p.list) }

func (p *problems) isFull() bool { return len(p.list) > mostProblems }

// String counts the problems, and lists them by file and line.
func (p *problems) String() string {
	text := entity.Count(len(p.list), "problem", "problems") + ":"
	if p.isFull() {
		text = fmt.Sprintf("more than %d problems, among them:", mostProblems)
	}
	listed := slices.Clone(p.list[:min(len(p.list), mostProblems)])
	slices.SortStableFunc(listed, func(a, b problem) int {
		return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line)
	})
	for _, found := range listed {
		text += "\n  " + entity.Visible(found.String()+": "+found.text)
	}
	return text
}
