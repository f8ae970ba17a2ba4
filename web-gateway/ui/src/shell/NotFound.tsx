import { Link } from "react-router";
import { PageHeader } from "@/components/PageHeader";
import { useTitle } from "@/lib/useTitle";

export function NotFound({ what }: { what: string }) {
  useTitle(`No such ${what}`);
  return (
    <PageHeader title={`No such ${what}`}>
      The address may be cut short, or the {what} may have been deleted. See the{" "}
      <Link to="/runs">history</Link>.
    </PageHeader>
  );
}
