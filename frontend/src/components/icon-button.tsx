import { Button, classes, type LabIcon } from '@jupyterlab/ui-components';
import React from 'react';

/** A decorative icon, which screen readers skip. */
export function Icon({ icon }: { icon: LabIcon }): JSX.Element {
  return (
    <span className="jp-ChatStore-icon" aria-hidden>
      <icon.react tag="span" />
    </span>
  );
}

interface IProps extends React.ButtonHTMLAttributes<HTMLButtonElement> {
  icon: LabIcon;
  label: string;
}

export function IconButton({ icon, label, className, ...rest }: IProps): JSX.Element {
  return (
    <Button
      minimal
      small
      className={classes('jp-ChatStore-iconButton', className)}
      aria-label={label}
      title={label}
      {...rest}
    >
      <Icon icon={icon} />
    </Button>
  );
}
