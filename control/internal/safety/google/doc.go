// Package google asks Google's Safe Browsing (v5) or Web Risk (v1) Lookup API
// whether URLs are harmful. Both send the URLs themselves to Google.
package google
