/** A dialog that stays open until what it asks for has been done. */

import { Dialog } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import { ReactWidget } from '@jupyterlab/ui-components';
import { MessageLoop } from '@lumino/messaging';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { describeError } from '../wording';

/** The fields of a dialog, which edit one value. */
export interface IForm<T> {
  initial: T;
  /** Draw the fields. They keep their own state, and call `onChange` with each new value. */
  render: (onChange: (value: T) => void) => JSX.Element;
}

interface IOptions<T> {
  title: string;
  /** The button that submits the form. If it is a warning, Enter cancels instead. */
  button: Dialog.IButton;
  form: IForm<T>;
  submit: (value: T) => Promise<void>;
}

const CANCEL = 0;
const SUBMIT = 1;

/**
 * Show a form, and submit its value when the user accepts. If that fails, the dialog says why and
 * keeps what was typed. The promise rejects only if a submission fails after the user has closed
 * the dialog.
 */
export async function showFormDialog<T>(
  trans: TranslationBundle,
  options: IOptions<T>
): Promise<void> {
  const dialog = new FormDialog(new FormBody(options.form), options, trans);
  await dialog.launch();
  await dialog.submission;
}

function defaultButtonOf(submitButton: Dialog.IButton): number {
  return submitButton.displayType === 'warn' ? CANCEL : SUBMIT;
}

class FormDialog<T> extends Dialog<void> {
  /** The submission that is under way, if there is one. */
  submission: Promise<void> | null = null;

  constructor(
    private readonly _form: FormBody<T>,
    private readonly _options: IOptions<T>,
    private readonly _trans: TranslationBundle
  ) {
    super({
      title: _options.title,
      body: _form,
      buttons: [Dialog.cancelButton(), _options.button],
      defaultButton: defaultButtonOf(_options.button),
      focusNodeSelector: 'input[type="text"]'
    });
    this.node.setAttribute('aria-label', _options.title);
  }

  override resolve(index = defaultButtonOf(this._options.button)): void {
    if (index === SUBMIT) {
      this.submission ??= this._submit();
    } else if (index === CANCEL) {
      this.reject();
    }
  }

  private async _submit(): Promise<void> {
    this._form.showFailure(null);
    this.addClass('jp-ChatStore-submitting');
    try {
      await this._options.submit(this._form.value);
    } catch (error) {
      if (this.isDisposed) {
        throw error;
      }
      this._form.showFailure(describeError(error, this._trans));
      this.removeClass('jp-ChatStore-submitting');
      this.submission = null;
      return;
    }
    super.resolve(SUBMIT);
  }
}

class FormBody<T> extends ReactWidget {
  value: T;

  constructor(private readonly _form: IForm<T>) {
    super();
    this.value = _form.initial;
    this.addClass('jp-ChatStore-form');
    // Start to render at once. A dialog waits to focus a field only if rendering has begun.
    MessageLoop.sendMessage(this, Widget.Msg.UpdateRequest);
  }

  showFailure(failure: string | null): void {
    this._failure = failure;
    this.update();
  }

  protected render(): JSX.Element {
    return (
      <>
        {this._form.render(value => (this.value = value))}
        {this._failure !== null && (
          <div className="jp-ChatStore-failure" role="alert">
            {this._failure}
          </div>
        )}
      </>
    );
  }

  private _failure: string | null = null;
}
