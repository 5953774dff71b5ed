// Package chart works out the geometry of the dashboard's SVG charts. Positions
// are percentages, so a chart fits any width with no script and no inline style.
package chart
