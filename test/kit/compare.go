package kit

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/compare"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Drifted lists the entities that have drift, each as "changed kind Pump since 1".
func (e *Env) Drifted(patterns ...string) (lines []string) {
	e.T.Helper()
	report, err := e.Drift(context.Background(), patterns)
	Check(e.T, err)
	for _, d := range report.Entities {
		lines = append(lines, fmt.Sprintf("%s %s %s since %d", d.Status, d.Table, d.Key, d.Import))
	}
	return lines
}

// Side returns the environment's database, to be compared.
func (e *Env) Side() compare.Side { return compare.Side{DB: e.DB} }

// SideOf returns a bundle, to be compared once.
func (e *Env) SideOf(data []byte) compare.Side {
	e.T.Helper()
	file, err := bundle.Read(bytes.NewReader(data), bundle.DefaultLimits)
	Check(e.T, err)
	content, err := file.Unlock(Passphrase)
	Check(e.T, err)
	return compare.Side{Content: content}
}

// TryDiff compares two sides under the environment's catalog. Each mapping is "TABLE:FROM=TO", and any other
// argument is a pattern.
func (e *Env) TryDiff(a, b compare.Side, arguments ...string) (*api.Comparison, error) {
	e.T.Helper()
	request := compare.Request{A: a, B: b, Catalog: e.Exporter.Catalog}
	for _, argument := range arguments {
		table, pair, _ := strings.Cut(argument, ":")
		from, to, isMapping := entity.CutPair(pair)
		if !isMapping {
			request.Patterns = append(request.Patterns, argument)
			continue
		}
		mapping := plan.MappingChoice{Table: table, From: entity.KeyOf(strings.Split(from, "/")...)}
		mapping.To = entity.KeyOf(strings.Split(to, "/")...)
		request.Mappings = append(request.Mappings, mapping)
	}
	diff, err := compare.Sides(context.Background(), request)
	if err != nil {
		return nil, err
	}
	defer diff.Zero()
	return api.DescribeDiff(diff, "a", "b", api.AllRows), nil
}

// Differences lists the entities in which two sides differ, each as "only_in_a kind Pump".
func (e *Env) Differences(a, b compare.Side, arguments ...string) (lines []string) {
	e.T.Helper()
	comparison, err := e.TryDiff(a, b, arguments...)
	Check(e.T, err)
	for _, d := range comparison.Entities {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", d.Status, d.Table, d.Key, d.Problem)))
	}
	return lines
}

// Actions lists what a plan does to each entity that it does not leave unchanged, as "delete kind Pump".
func Actions(p *api.Plan) (lines []string) {
	for _, e := range p.Entities {
		if e.Action != plan.Unchanged {
			lines = append(lines, fmt.Sprintf("%s %s %s", e.Action, e.Table, e.KeyHere()))
		}
	}
	return lines
}
