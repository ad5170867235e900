import { useGet, useRole } from "../api/queries";
import type { Grade } from "../api/types";
import { useSite } from "../live/context";
import { t } from "../text";
import { whole } from "../text/format";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/form";
import { GradeLabel } from "../ui/Grade";
import { Fact, Loaded, Notice, Table } from "../ui/layout";
import { changeGrading, nameOf, type Network, useLimitsTitle } from "./api";
import { words } from "./words";

interface Compared {
  readings: number;
  grades: Grade[];
  matrix: number[][];
  milder: number;
  worse: number;
  newly_safe: number;
}

/** The only way to activate a network, so that nobody does it unseen. */
export function Comparison({ network, onClose }: { network: Network; onClose: () => void }) {
  const { site } = useSite();
  const { isOperator } = useRole();
  const titleOf = useLimitsTitle();
  const compared = useGet<Compared>("site", `/sites/${site.id}/grading/comparison?network=${network.id}`);
  const activate = () => changeGrading(site.id, "activate", { network: network.id }).then(onClose);
  return (
    <Dialog title={`${nameOf(network)} · ${titleOf(network.limits)}`} className="wide" onClose={onClose}>
      <div className="stack">
        <Loaded query={compared}>
          {(data) => (
            <>
              {data.readings ? <Differences {...data} /> : <p className="quiet">{words.nothingToCompare}</p>}
              {isOperator && (
                <Form submit={words.activate} onSubmit={activate} onCancel={onClose}>
                  {network.limits === site.limits ? (
                    <p>{words.sameLimits}</p>
                  ) : (
                    <Notice tone="warning">
                      {words.otherLimits(titleOf(network.limits))} {words.noGreen}
                    </Notice>
                  )}
                </Form>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}

const Differences = ({ readings, grades, matrix, milder, worse, newly_safe }: Compared) => (
  <>
    {newly_safe > 0 && <Notice tone="error">{words.newlySafe(newly_safe)}</Notice>}
    <dl className="stacked values">
      <Fact label={words.same}>{whole(readings - milder - worse)}</Fact>
      <Fact label={words.worse}>{whole(worse)}</Fact>
      <Fact label={words.milder}>{whole(milder)}</Fact>
    </dl>
    <p className="quiet">{words.compared(readings)}</p>
    <Table columns={[words.now, ...grades.map((grade): [string, string] => [t.grades[grade], "number"])]}>
      {grades.map((grade, row) => (
        <tr key={grade}>
          <td>
            <GradeLabel grade={grade} />
          </td>
          {matrix[row]?.map((n, column) => (
            <td key={column} className={`number ${n === 0 ? "quiet" : column < row ? "warned" : ""}`}>
              {n ? whole(n) : t.none}
            </td>
          ))}
        </tr>
      ))}
    </Table>
  </>
);
