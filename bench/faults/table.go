package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pipit/bench/faults/history"
)

const columns = "| %-27s | %8s | %7s | %10s | %10s | %11s | %14s | %8s | %s |"

// Header is the head of a Markdown table of results.
func Header() string {
	return fmt.Sprintf(columns, "Fault", "Requests", "Wrong", "Failed hot", "Lost links", "Lost clicks", "Doubled clicks", "Recovery", "Verdict") +
		"\n| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | --- |"
}

// Legend explains the table's brackets.
const Legend = "In brackets: further cases that a limit stated in docs/faults.md allows."

func cell(c history.Count) string {
	if c.Allowed > 0 {
		return fmt.Sprintf("%d (%d)", c.Broken, c.Allowed)
	}
	return fmt.Sprint(c.Broken)
}

// Row is the result's line in the table.
func (r *Result) Row() string {
	if r.Err != nil {
		return fmt.Sprintf(columns, r.Fault, "", "", "", "", "", "", "", "NOT FINISHED")
	}
	verdict := "ok"
	if !r.Passed() {
		verdict = "BROKEN: " + strings.Join(r.Broken(), ", ")
	}
	return fmt.Sprintf(columns, r.Fault, fmt.Sprint(r.Requests), cell(r.Wrong), cell(r.FailedHot), cell(r.LostLinks), cell(r.LostClicks), cell(r.DoubledClicks),
		fmt.Sprintf("%.1f s", r.Recovery.Seconds()), strings.Join(append([]string{verdict}, r.Notes...), "; "))
}

// Broken lists the promises that were broken.
func (r *Result) Broken() []string {
	promises := map[string]bool{}
	for _, v := range r.Violations {
		promises[v.Promise] = true
	}
	return slices.Sorted(maps.Keys(promises))
}

// Explain gives a failure's first few cases of each promise.
func (r *Result) Explain() string {
	lines := []string{fmt.Sprintf("%s failed; its logs are in %s", r.Fault, r.Dir)}
	if r.Err != nil {
		lines = append(lines, r.Err.Error())
	}
	shown := map[string]int{}
	for _, v := range r.Violations {
		if shown[v.Promise]++; shown[v.Promise] <= 3 {
			lines = append(lines, v.Promise+": "+v.Detail)
		}
	}
	return strings.Join(lines, "\n  ")
}
