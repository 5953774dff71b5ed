// Package reports puts a caller's questions to analytics, within their workspace,
// and names the links in the answers.
package reports
