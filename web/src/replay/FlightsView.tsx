export function FlightsView() {
  return <main className="page" />;
}
