import { Maximize, Minus, Plus } from 'lucide-react';
import { Button } from '../../components/Button';
import { ZOOM, type useViewport } from './viewport';
import './canvas.css';

export function Zoom({ viewport: { scale, zoomTo, fit } }: { viewport: ReturnType<typeof useViewport> }) {
  return (
    <div className="zoom" role="group" aria-label="Zoom">
      <Button variant="quiet" size="small" icon={Minus} label="Zoom out" onClick={() => zoomTo(scale / ZOOM.step)} />
      <Button variant="quiet" size="small" title="Back to 100%" onClick={() => zoomTo(1)}>
        {Math.round(scale * 100)}%
      </Button>
      <Button variant="quiet" size="small" icon={Plus} label="Zoom in" onClick={() => zoomTo(scale * ZOOM.step)} />
      <Button variant="quiet" size="small" icon={Maximize} label="Fit to the window" onClick={fit} />
    </div>
  );
}
