// Package page is the shape of every list that the API gives.
package page
