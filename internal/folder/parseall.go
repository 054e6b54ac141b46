package folder

import (
	"iter"
	"os"
	"runtime"

	"go.yaml.in/yaml/v3"

	"transport/internal/bundle"
)

// parsedFile has no document after an error or a problem.
type parsedFile struct {
	entityFile
	size     int64
	document *yaml.Node
	report   *problems
	err      error
}

// parseAll yields the files in their order. Parsing is most of the work of reading, so several files are parsed
// ahead, but never more of them than would make one entity within the limit.
func parseAll(root *os.Root, files []entityFile, limits bundle.Size) iter.Seq[parsedFile] {
	type pending struct {
		weight int64
		result chan parsedFile
	}
	return func(yield func(parsedFile) bool) {
		var queue []pending
		var weightAhead int64
		// drain yields files until there is room for so many, with so much weight.
		drain := func(most int, weight int64) bool {
			for len(queue) > 0 && (len(queue) > most || weightAhead+weight > limits.Line) {
				next := queue[0]
				queue, weightAhead = queue[1:], weightAhead-next.weight
				if !yield(<-next.result) {
					return false
				}
			}
			return true
		}
		for _, file := range files {
			text, weight, err := readWithinLimit(root, file.path, limits)
			if err != nil {
				yield(parsedFile{err: err})
				return
			}
			if !drain(4*runtime.GOMAXPROCS(0), weight) {
				return
			}
			result := make(chan parsedFile, 1)
			queue, weightAhead = append(queue, pending{weight: weight, result: result}), weightAhead+weight
			go func() {
				report := &problems{path: file.path}
				document := parse(text, report)
				result <- parsedFile{entityFile: file, size: int64(len(text)), document: document, report: report}
			}()
		}
		drain(0, 0)
	}
}

func readWithinLimit(root *os.Root, path string, limits bundle.Size) (text []byte, weight int64, err error) {
	info, err := root.Lstat(path)
	if err != nil {
		return nil, 0, fileError(root, path, err)
	}
	if weight = info.Size(); weight <= limits.Line {
		if text, err = readText(root, path, limits.Line); err != nil {
			return nil, 0, fileError(root, path, err)
		}
		weight = weightOf(text)
	}
	if err := (bundle.Size{Line: weight}).CheckLimits(limits); err != nil {
		return nil, 0, errFileTooLarge(path, err)
	}
	return text, weight, nil
}
