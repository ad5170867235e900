export function HandoverView() {
  return <main className="page" />;
}
