// Package reference arranges the OpenAPI document for reading.
package reference
