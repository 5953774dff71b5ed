package chstore

import (
	"fmt"
	"strings"
	"unicode"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
)

// These write conditions in ClickHouse's SQL. A caller's text gets there only through clickhouse.Quote.

func anyOf(conditions []string) string {
	if len(conditions) == 0 {
		return `0`
	}
	return `(` + strings.Join(conditions, ` OR `) + `)`
}

// listOf writes each item, with commas between them.
func listOf[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, `, `)
}

func unionAll(queries []string) string { return `(` + strings.Join(queries, `) UNION ALL (`) + `)` }

// ofSpan picks the rollups of one span that start within a period.
func ofSpan(span int, p period.Range) string {
	return fmt.Sprintf(`(span = %d AND start >= %d AND start < %d)`,
		span, period.QuarterOf(p.From), period.QuarterOf(p.To))
}

// covering picks the fewest rollups that add up to some whole quarter-hours.
func covering(quarters period.Range) string {
	days, ends := quarters.Cut(period.Day)
	conditions := []string{ofSpan(period.QuartersPerDay, days)}
	for _, end := range ends {
		conditions = append(conditions, ofSpan(1, end))
	}
	return anyOf(conditions)
}

// ofRollup picks the scope's narrowest part in rollups or visitors.
func ofRollup(s analytics.Scope) string {
	return `scope = ` + clickhouse.Quote(withoutWorkspace(s.RollupName()))
}

// ofLinks picks the scope in clicks or link_counts.
func ofLinks(s analytics.Scope) string {
	sql := fmt.Sprintf(`workspace_id = %d`, s.Workspace)
	if s.Link != nil {
		sql += fmt.Sprintf(` AND code = %s AND domain_id = %d`, clickhouse.Quote(s.Link.Code), s.Link.Domain)
	}
	if s.Domain != 0 {
		sql += fmt.Sprintf(` AND domain_id = %d`, s.Domain)
	}
	if s.Campaign != "" {
		sql += ` AND campaign = ` + clickhouse.Quote(s.Campaign)
	}
	if s.Tag != "" {
		sql += ` AND has(tags, ` + clickhouse.Quote(s.Tag) + `)`
	}
	return sql
}

// during picks the question's scope in some periods, in clicks or suspects. What is past the
// horizon is left out, whether or not it has been dropped yet.
func during(q *analytics.Question, periods []period.Range) string {
	var within []string
	for _, p := range periods {
		within = append(within, fmt.Sprintf(`at >= %d AND at < %d`, max(p.From, q.Horizon), p.To))
	}
	return ofLinks(q.Scope) + ` AND ` + anyOf(within)
}

// ofClicks picks the question's single clicks in some periods.
func ofClicks(q *analytics.Question, periods ...period.Range) string {
	sql := during(q, periods)
	if q.Suspicions != 0 {
		sql += fmt.Sprintf(` AND bitTest(%d, %s)`, q.Suspicions, suspicionOf(sql))
	}
	for _, f := range q.Conditions {
		switch column := analytics.Dimensions[f.Dim]; {
		case len(f.Value) > 4*analytics.MaxValueRunes:
			sql += ` AND 0`
		case analytics.KeepsCase(f.Dim):
			sql += ` AND ` + column + ` = ` + clickhouse.Quote(f.Value)
		default:
			sql += ` AND match(` + column + `, ` + clickhouse.Quote(anyCase(f.Value)) + `)`
		}
	}
	return sql
}

// anyCase is a regular expression for the texts that strings.EqualFold takes to be the same.
// ClickHouse's lowerUTF8 has other rules.
func anyCase(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		fmt.Fprintf(&pattern, `[\x{%x}`, r)
		for twin := unicode.SimpleFold(r); twin != r; twin = unicode.SimpleFold(twin) {
			fmt.Fprintf(&pattern, `\x{%x}`, twin)
		}
		pattern.WriteByte(']')
	}
	return `^` + pattern.String() + `$`
}
